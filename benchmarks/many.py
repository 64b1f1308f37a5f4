"""Builds of many daily series, and their forecast ahead beside statsforecast's AutoETS.

python -m benchmarks.many [SERIES]... [--out FOLDER]
"""

import argparse
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.processes import HERE, measure, peer_python, released_tree
from benchmarks.sales import DAYS, HORIZON, sales
from benchmarks.shared import print_table
from pastcast.arrays import Array
from pastcast.trainer.task.origins import evenly

PEER_SAMPLE = 300


def auto_ets(series: Array, folder: Path) -> tuple[float, Array]:
    """Seconds on all cores, without starting up or reading, and the forecasts [series, step]."""
    task, result = folder / "ets-task.npy", folder / "ets-result.npz"
    np.save(task, series.astype(float))
    command = [peer_python("ets"), HERE / "ets_fit.py", task, str(HORIZON), result]
    subprocess.run(command, check=True)
    with np.load(result) as stored:
        return float(stored["seconds"]), stored["point"].reshape(-1, HORIZON)


def figures(count: int, folder: Path) -> dict[str, str]:
    folder.mkdir(parents=True, exist_ok=True)
    data, ahead, out = folder / "sales.csv", folder / "ahead.csv", folder / "out"
    measure("-m", "benchmarks.sales", count, data)
    horizon = f"--set=forecast.horizon={HORIZON}"
    build, released = (
        measure("-m", "pastcast", "build", data, horizon, f"--out={place}", tree=tree)
        for place, tree in ((out, None), (folder / "released", released_tree()))
    )
    with ahead.open("wb") as file:
        predict = measure("-m", "pastcast", "predict", out, f"--data={data}", stdout=file)
    sample = evenly(np.arange(count), PEER_SAMPLE)
    past, actual = np.hsplit(sales(count)[sample], [DAYS])
    seconds, theirs = auto_ets(past, folder)
    ours = pd.read_csv(ahead, usecols=["forecast"]).to_numpy().reshape(count, HORIZON)[sample]
    peer_seconds = seconds * count / len(sample)
    error, peer_error = (np.abs(x - actual).mean(1) / past.mean(1) for x in (ours, theirs))
    sizes = [path.stat().st_size for path in (out / "site").rglob("*") if path.is_file()]
    return {
        "Series": f"{count:,}",
        "Build: minutes": f"{build.seconds / 60:.1f}",
        "CPU minutes": f"{build.cpu_seconds / 60:.1f}",
        "Peak GB": f"{build.gigabytes:.2f}",
        "CPU time over the last release's": f"{build.cpu_seconds / released.cpu_seconds:.2f}",
        "Memory over its": f"{build.gigabytes / released.gigabytes:.2f}",
        "The site's files": f"{len(sizes)}",
        "Its MB, and its largest file's": f"{sum(sizes) / 1e6:.0f}, {max(sizes) / 1e6:.1f}",
        "`predict`: seconds": f"{predict.seconds:.1f}",
        "Its peak GB": f"{predict.gigabytes:.2f}",
        "AutoETS: seconds, scaled to all": f"{peer_seconds:.0f}",
        "Times the speed of AutoETS": f"{peer_seconds / predict.seconds:.1f}",
        "The same, for the whole build": f"{peer_seconds / build.seconds:.1f}",
        "Error over that of AutoETS": f"{error.mean() / peer_error.mean():.3f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[3000, 30_000])
    parser.add_argument("--out", type=Path, default=Path("out/many"))
    options = parser.parse_args()
    columns = [figures(count, options.out.absolute() / str(count)) for count in options.counts]
    head, *rows = ([name, *(column[name] for column in columns)] for name in columns[0])
    print_table(head, rows)


if __name__ == "__main__":
    main()
