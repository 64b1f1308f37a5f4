"""Sixteen everyday tasks, by their scaled quantile loss over that of zero-shot Chronos-2.

python -m benchmarks.everyday [TASK]... [--ways forecast build released] [--out FOLDER]

`forecast` trains nothing, `build` has default settings, and `released` is the last release's build.
"""

import argparse
import json
import os
import shutil
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.processes import measure, released_tree
from benchmarks.shared import DATA
from pastcast import api
from pastcast.forecasting.decoding import QUANTILE_NAMES
from pastcast.trainer.metrics import pinball_losses

TASKS = Path(os.environ.get("PASTCAST_EVERYDAY", DATA.parent / "everyday")).absolute()
WAYS = ["forecast", "build", "released"]
CHRONOS_2 = {
    "trips": 0.556,
    "tourism-quarterly": 1.105,
    "airline": 0.378,
    "fuel": 0.540,
    "drugs": 0.524,
    "m3-monthly": 0.576,
    "groceries": 0.552,
    "transit": 0.382,
    "flights": 0.662,
    "city-bikes": 0.403,
    "bikes": 0.343,
    "power-prices": 0.195,
    "north-prices": 0.359,
    "m4-hourly": 0.393,
    "load": 0.340,
    "no2": 0.696,
}


def read_tasks() -> dict[str, dict[str, Any]]:
    if not (TASKS / "tasks.json").exists():
        raise SystemExit("Set PASTCAST_EVERYDAY to a folder that holds tasks.json and its files.")
    tasks = json.loads((TASKS / "tasks.json").read_text(encoding="utf-8"))
    return {name: task | {"file": TASKS / f"{name}.csv.gz"} for name, task in tasks.items()}


def table_of(task: dict[str, Any]) -> pd.DataFrame:
    table = pd.read_csv(task["file"], dtype={"series": str})
    return table.assign(time=pd.to_datetime(table.time, utc=True))


def settings_of(task: dict[str, Any]) -> list[str]:
    known = [f"data.known={task['known']}"] * bool(task["known"])
    return [f"forecast.horizon={task['horizon']}", "data.instrument=series", *known]


def built(task: dict[str, Any], out: Path, tree: Path | None = None) -> tuple[pd.DataFrame, float]:
    """The headline's test forecasts, and the CPU seconds of `pastcast build`."""
    shutil.rmtree(out, ignore_errors=True)
    settings = [*settings_of(task), f"split.test_start={task['test_start']}"]
    options = [f"--out={out.absolute()}", *(f"--set={setting}" for setting in settings)]
    usage = measure("-m", "pastcast", "build", task["file"], *options, tree=tree)
    headline = json.loads((out / "run" / "run.json").read_bytes())["headline"]
    chosen = [("model", "==", headline), ("split", "==", "test")]
    return pd.read_parquet(out / "run" / "predictions.parquet", filters=chosen), usage.cpu_seconds


def forecast(task: dict[str, Any]) -> tuple[pd.DataFrame, float]:
    """`api.forecast` on the rows up to each origin and their plan, and its CPU seconds."""
    table, start, forecasts = table_of(task), time.process_time(), []
    for origin in pd.to_datetime(task["origins"], utc=True):
        plan = table[table.time > origin].groupby("series").head(task["horizon"]).assign(y=np.nan)
        rows = pd.concat([table[table.time <= origin], *[plan] * bool(task["known"])])
        forecasts.append(api.forecast(rows, settings=settings_of(task)).table)
    return pd.concat(forecasts), time.process_time() - start


def score(rows: pd.DataFrame, task: dict[str, Any]) -> tuple[float, float]:
    """The scaled quantile loss at the task's origins, and the share in the 90% band."""
    table = table_of(task)[["series", "time", "y"]]
    times = {name: pd.to_datetime(rows[name], utc=True) for name in ("origin", "time")}
    rows = rows.assign(series=rows.instrument.astype(str), **times)
    rows = rows[rows.origin.isin(pd.to_datetime(task["origins"], utc=True))].merge(table)
    if len(rows) != table.series.nunique() * len(task["origins"]) * task["horizon"]:
        raise SystemExit(f"Some of the forecasts of {task['file'].name} are missing.")
    past = table[table.time < pd.Timestamp(task["test_start"], tz="UTC")]
    scale = past.groupby("series").y.diff(task["season"]).abs().groupby(past.series).mean()
    losses = pinball_losses(actual=rows.y.to_numpy(), quantiles=rows[QUANTILE_NAMES].to_numpy())
    loss = np.mean(2 * losses / scale[rows.series].to_numpy())
    return float(loss), float(rows.y.between(rows.q05, rows.q95).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=list(CHRONOS_2))
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS)
    parser.add_argument("--out", type=Path, default=Path("out/everyday"))
    options, tasks = parser.parse_args(), read_tasks()
    print("| Task | Way | Loss | Over Chronos-2 | 90% band | CPU seconds |\n" + "|---" * 6 + "|")
    for way in options.ways:
        ratios, total = [], 0.0
        tree = released_tree() if way == "released" else None
        for name in options.tasks:
            task, out = tasks[name], options.out / way / name
            rows, seconds = forecast(task) if way == "forecast" else built(task, out, tree)
            loss, coverage = score(rows, task)
            ratios.append(loss / CHRONOS_2[name])
            total += seconds
            cells = [name, way, f"{loss:.3f}", f"{ratios[-1]:.2f}", f"{coverage:.1%}"]
            print("|", " | ".join(cells), f"| {seconds:.1f} |", flush=True)
        mean = np.exp(np.log(ratios).mean())
        print(f"| **All** | {way} | | {mean:.3f} | | {total:.1f} |", flush=True)


if __name__ == "__main__":
    main()
