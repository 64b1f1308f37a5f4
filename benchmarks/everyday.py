"""Eight everyday tasks, by their scaled quantile loss over that of zero-shot Chronos-2.

python -m benchmarks.everyday [TASK]... [--no-training] [--out FOLDER]
"""

import argparse
import json
import os
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.processes import measure
from benchmarks.shared import DATA
from pastcast.config import load_source
from pastcast.forecasting.decoding import QUANTILE_NAMES
from pastcast.formats.run import Run
from pastcast.trainer.metrics import pinball_losses
from pastcast.trainer.workflows.train import Prepared

TASKS = Path(os.environ.get("PASTCAST_EVERYDAY", DATA.parent / "everyday"))
CHRONOS_2 = {
    "airline": 0.378,
    "fuel": 0.540,
    "trips": 0.556,
    "groceries": 0.552,
    "transit": 0.382,
    "bikes": 0.343,
    "power-prices": 0.195,
    "m4-hourly": 0.393,
}


def settings_of(task: dict[str, Any]) -> list[str]:
    settings = [f"forecast.horizon={task['horizon']}", f"split.test_start={task['test_start']}"]
    return [
        *settings,
        "data.instrument=series",
        *[f"data.known={task['known']}"] * bool(task["known"]),
    ]


def with_defaults(file: Path, task: dict[str, Any], out: Path) -> tuple[pd.DataFrame, float, str]:
    """The headline's test forecasts, the CPU seconds of `pastcast train`, and the headline."""
    options = (f"--set={setting}" for setting in settings_of(task))
    usage = measure("-m", "pastcast", "train", file, f"--out={out}", *options)
    headline = Run.open(out).manifest.headline
    chosen = [("model", "==", headline), ("split", "==", "test")]
    rows = pd.read_parquet(out / "run" / "predictions.parquet", filters=chosen)
    return rows.rename(columns={"instrument": "series"}), usage.cpu_seconds, headline


def with_no_training(file: Path, task: dict[str, Any]) -> tuple[pd.DataFrame, float, str]:
    """The shipped network at the task's origins, uncalibrated, and the CPU seconds of that."""
    from pastcast.trainer.models.pretrained.description import zero_shot

    run = Prepared.of(load_source(file, settings=settings_of(task)))
    history, horizon = run.dataset.task.history, task["horizon"]
    forecaster = zero_shot(run.dataset.task.layout, run.dataset.task.plan.cycles)
    times = pd.to_datetime(history.time, unit="us")
    origins = np.flatnonzero(times.isin(pd.to_datetime(task["origins"])))
    start = time.process_time()
    quantiles = np.asarray(forecaster.forecast(history, origins).quantiles)
    seconds = time.process_time() - start
    rows = pd.DataFrame(quantiles.reshape(-1, len(QUANTILE_NAMES)), columns=QUANTILE_NAMES)
    rows["series"] = np.array(history.names)[history.series[origins]].repeat(horizon)
    rows["origin"] = times[origins].repeat(horizon)
    rows["time"] = times[(origins[:, None] + np.arange(1, horizon + 1)).ravel()]
    return rows, seconds, "pretrained"


def score(rows: pd.DataFrame, file: Path, task: dict[str, Any]) -> tuple[float, float]:
    """The scaled quantile loss at the task's origins, and the share in the 90% band."""
    table = pd.read_csv(file, usecols=["series", "time", "y"], dtype={"series": str})
    table["time"] = pd.to_datetime(table.time, utc=True)
    rows = rows.assign(
        **{name: pd.to_datetime(rows[name], utc=True) for name in ("origin", "time")}
    )
    rows = rows[rows.origin.isin(pd.to_datetime(task["origins"], utc=True))]
    rows = rows.astype({"series": str}).merge(table)
    if len(rows) != table.series.nunique() * len(task["origins"]) * task["horizon"]:
        raise SystemExit(f"Some of the forecasts of {file.name} are missing.")
    past = table[table.time < pd.Timestamp(task["test_start"], tz="UTC")]
    scale = past.groupby("series").y.diff(task["season"]).abs().groupby(past.series).mean()
    losses = pinball_losses(actual=rows.y.to_numpy(), quantiles=rows[QUANTILE_NAMES].to_numpy())
    loss = np.mean(2 * losses / scale[rows.series].to_numpy())
    return float(loss), float(rows.y.between(rows.q05, rows.q95).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=list(CHRONOS_2))
    parser.add_argument("--no-training", action="store_true", help="skip the default builds")
    parser.add_argument("--out", type=Path, default=Path("out/everyday"))
    options = parser.parse_args()
    if not (TASKS / "tasks.json").exists():
        raise SystemExit("Set PASTCAST_EVERYDAY to a folder that holds tasks.json and its files.")
    tasks = json.loads((TASKS / "tasks.json").read_text(encoding="utf-8"))
    print("| Task | Model | Loss | Over Chronos-2 | 90% band | CPU seconds |\n" + "|---" * 6 + "|")
    for trains in (False,) if options.no_training else (False, True):
        ratios, total = [], 0.0
        for name in options.tasks:
            file, task = TASKS / f"{name}.csv.gz", tasks[name]
            rows, seconds, model = (
                with_defaults(file, task, options.out / name)
                if trains
                else with_no_training(file, task)
            )
            loss, coverage = score(rows, file, task)
            ratios.append(loss / CHRONOS_2[name])
            total += seconds
            cells = [name, model, f"{loss:.3f}", f"{ratios[-1]:.2f}", f"{coverage:.1%}"]
            print("|", " | ".join(cells), f"| {seconds:.1f} |", flush=True)
        way, mean = "Defaults" if trains else "No training", np.exp(np.log(ratios).mean())
        print(f"| **{way}** | | | {mean:.3f} | | {total:.1f} |", flush=True)


if __name__ == "__main__":
    main()
