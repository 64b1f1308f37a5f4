"""Totals: how their bands cover, their loss beside MinT's, and what they cost.

python -m benchmarks.totals [coverage] [hierarchy] [cost] [--out FOLDER] [--set KEY=VALUE]...
"""

import argparse
import subprocess
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from benchmarks.everyday import read_tasks, settings_of, table_of
from benchmarks.processes import HERE, measure, peer_python
from benchmarks.sales import HORIZON, sales
from benchmarks.shared import print_table
from pastcast import api
from pastcast.exporter.conversion.browser import chromium
from pastcast.exporter.serving import serving
from pastcast.forecasting.decoding import QUANTILE_NAMES
from pastcast.formats.run import Run
from pastcast.trainer.metrics import pinball_losses

PAGE_SERIES, MANY_SERIES, DAYS = 2000, 30_000, 200
LEVELS = {"region": {"by": "region"}, "purpose": {"by": "purpose"}, "overall": {"overall": True}}

# Gives the milliseconds from a choice to its table.
CHOOSE = """([id, value]) => new Promise((resolve) => {
    const [select, start] = [document.getElementById(id), performance.now()];
    const rows = document.querySelector("#totals-table tbody");
    const done = () => resolve(performance.now() - start);
    new MutationObserver(done).observe(rows, { childList: true });
    select.value = value;
    select.dispatchEvent(new Event("change"));
})"""


def trained(task: dict[str, Any], table: pd.DataFrame, out: Path, *settings: str) -> Path:
    split = f"split.test_start={task['test_start']}"
    return api.train(table, out=out, settings=[*settings_of(task), split, *settings])


def with_actuals(totals: pd.DataFrame, table: pd.DataFrame, column: str | None) -> pd.DataFrame:
    names = table[column] if column else pd.Series("All", table.index)
    wide = table.pivot_table("y", "time", names, "sum")
    actual = [wide[x.instrument][x.first : x.last].sum() for x in totals.itertuples()]
    return totals.assign(actual=actual)


def coverage(folder: Path, settings: list[str]) -> None:
    """Of the 90% bands, as each run's test period scored them."""
    found: dict[str, dict[str, float]] = {}
    for name, task in read_tasks().items():
        run = Run.open(trained(task, table_of(task), folder / name, *settings))
        kinds = {("series", task["horizon"]): "A series' total", ("all", 1): "All series, by step"}
        scores = {(x.level, x.steps): x.coverage for x in run.manifest.totals["y"]}
        found[name] = {kinds[kind]: scores[kind] for kind in kinds if kind in scores}
    shares = pd.DataFrame(found).T
    shares.loc["Mean"], under = shares.mean(), (shares < 0.85).sum()
    cells = shares.map("{:.0%}".format, na_action="ignore").fillna("")
    print_table(["Task", *cells], [*cells.itertuples(), ["Under 85%", *map(str, under)]])


def reconciled(task: dict[str, Any], table: pd.DataFrame, folder: Path) -> pd.DataFrame:
    rows, result = folder / "trips.parquet", folder / "mint.parquet"
    table.assign(ds=table["time"].dt.tz_localize(None)).drop(columns="time").to_parquet(rows)
    given = [rows, str(task["horizon"]), str(task["season"]), result, *task["origins"]]
    subprocess.run([peer_python("mint"), HERE / "mint_fit.py", *given], check=True)
    return pd.read_parquet(result)


def hierarchy(folder: Path, settings: list[str]) -> None:
    task = read_tasks()["trips"]
    table, named = table_of(task), "data.instrument=['region', 'purpose']"
    table[["region", "purpose"]] = table.pop("series").str.rsplit(" ", n=1, expand=True)
    peer = reconciled(task, table, folder)
    times = pd.to_datetime(peer["time"], utc=True)
    parts = [peer.assign(first=times, last=times)]
    stored = api.load(trained(task, table, folder / "hierarchy", named, *settings))
    for origin in pd.to_datetime(task["origins"], utc=True):
        past = table[table["time"] <= origin]
        quick = api.forecast(past, settings=[*settings_of(task), named])
        for way, ahead in {"`predict`": stored.forecast(past), "`forecast`": quick}.items():
            parts += [ahead.totals(period=1, **x).assign(model=way) for x in LEVELS.values()]
    rows, losses = pd.concat(parts, ignore_index=True), {}
    for level in LEVELS:
        column = level if level in table else None
        own = rows[rows["instrument"].isin(table[column] if column else ["All"])]
        own = with_actuals(own, table, column)
        loss = pinball_losses(
            actual=own["actual"].to_numpy(), quantiles=own[QUANTILE_NAMES].to_numpy()
        )
        losses[level] = own.assign(loss=loss).groupby("model")["loss"].mean().map("{:.2f}".format)
    print_table(["Pinball loss", *LEVELS], pd.DataFrame(losses).itertuples())


def write_sales(count: int, path: Path) -> Path:
    """Of ten shops, which each sell every item."""
    series, day = np.divmod(np.arange(count * DAYS), DAYS)
    columns = {
        "shop": pd.Categorical.from_codes(series % 10, [f"shop-{n}" for n in range(10)]),
        "item": pd.Categorical.from_codes(series // 10, [f"item-{n}" for n in range(count // 10)]),
        "date": np.datetime64("2024-01-01") + day,
        "sales": sales(count)[:, :DAYS].ravel(),
    }
    csv.write_csv(pa.table(columns), path)
    return path


def time_the_page(out: Path) -> None:
    groups = ["shop:shop-3", "item:item-7", "item:item-150", "series", "all"]
    choices = [[["totals-period", x], *(["totals-group", y] for y in groups)] for x in ("1w", "1")]
    with chromium() as browser, serving(out / "site") as url, browser.new_page() as page:
        page.goto(f"{url}?ahead=true")
        page.wait_for_selector("#totals-table td")
        devtools, delays, spent = page.context.new_cdp_session(page), [], []
        devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
        for choice in [*choices[0], *choices[1]]:
            delays.append(page.evaluate(CHOOSE, choice))
            page.wait_for_timeout(500)
            metrics = devtools.send("Performance.getMetrics")["metrics"]
            spent.append(next(1000 * x["value"] for x in metrics if x["name"] == "TaskDuration"))
    times = {"Until the table": delays, "The page's CPU, in all": np.diff(spent, prepend=0)}
    rows = [[name, f"{np.median(x):.0f}", f"{max(x):.0f}"] for name, x in times.items()]
    print_table([f"A choice among {PAGE_SERIES:,} series, in ms", "Median", "Longest"], rows)


def cost(folder: Path, settings: list[str]) -> None:
    out, given = folder / "cost", [f"--set={x}" for x in (f"forecast.horizon={HORIZON}", *settings)]
    measure(
        "-m",
        "pastcast",
        "build",
        write_sales(PAGE_SERIES, folder / "few.csv"),
        f"--out={out}",
        *given,
    )
    # In a process of its own, since a child's peak memory starts at its parent's.
    with ProcessPoolExecutor(1) as pool:
        many = pool.submit(write_sales, MANY_SERIES, folder / "many.csv").result()
    time_the_page(out)
    rows = []
    for options in ([], ["--overall"]):
        with (folder / "ahead.csv").open("wb") as file:
            command = ["-m", "pastcast", "predict", out, f"--data={many}", *options]
            usage = measure(*command, stdout=file)
        rows.append(
            [" ".join(["predict", *options]), f"{usage.cpu_seconds:.1f}", f"{usage.gigabytes:.2f}"]
        )
    print_table([f"{MANY_SERIES:,} series", "CPU seconds", "Peak GB"], rows)


def main() -> None:
    parts = {part.__name__: part for part in (cost, coverage, hierarchy)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--out", type=Path, default=Path("out/totals"))
    parser.add_argument("--set", action="append", default=[], help="for every build")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    for name in options.parts:
        parts[name](options.out, options.set)


if __name__ == "__main__":
    main()
