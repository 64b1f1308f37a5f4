"""The time to a forecast, in CPU seconds: beside statsforecast's AutoETS, and the last release.

python -m benchmarks.quick
"""

import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.everyday import read_tasks
from benchmarks.processes import HERE, measure, peer_python, released_tree
from benchmarks.shared import print_table
from pastcast import api

ROUNDS = 3
Row = tuple[str, float, float]  # what was measured, pastcast's figure, and the other's


def one_forecast(airline: Path, scratch: Path) -> Iterator[Row]:
    ours, python = ["-m", "pastcast", "forecast", airline, "--horizon=12"], peer_python("ets")
    with (scratch / "forecast.csv").open("w") as file:
        rounds = [
            (
                measure(*ours, stdout=file).cpu_seconds,
                measure(HERE / "ets_script.py", airline, stdout=file, python=python).cpu_seconds,
            )
            for _ in range(1 + 2 * ROUNDS)
        ]
    yield "`pastcast forecast` on `airline`; an AutoETS script", *np.median(rounds, axis=0)


def m3_monthly(scratch: Path) -> Iterator[Row]:
    measure(HERE / "ets_m3.py", scratch, python=peer_python("ets"))
    past, theirs = (
        pd.read_csv(scratch / f"{x}.csv", parse_dates=["ds"]) for x in ("past", "ahead")
    )
    seconds = []
    for _ in range(ROUNDS):
        start = time.process_time()
        ours = api.forecast(past, horizon=18).table
        seconds.append(time.process_time() - start)
    yield "`api.forecast` on M3's monthly series; AutoETS", np.median(seconds), theirs.seconds[0]
    rows = theirs.merge(ours, left_on=["unique_id", "ds"], right_on=["instrument", "time"])
    assert len(rows) == len(theirs)
    scale = past.groupby("unique_id").y.diff(12).abs().groupby(past.unique_id).mean()
    errors = rows[["forecast", "AutoETS"]].sub(rows.y, axis=0).abs()
    yield "Their MASE", *errors.div(rows.unique_id.map(scale), axis=0).mean()


def build_and_update(airline: Path, scratch: Path) -> Iterator[Row]:
    """The build has all rows but the last, which the update brings."""
    earlier, out = scratch / "airline.csv", scratch / "out"
    pd.read_csv(airline)[:-1].to_csv(earlier, index=False)

    def seconds(tree: Path | None) -> list[float]:
        build = ["build", earlier, f"--out={out}", "--set=forecast.horizon=12"]
        commands = build, ["update", out, f"--data={airline}"]
        shutil.rmtree(out, ignore_errors=True)
        return [measure("-m", "pastcast", *words, tree=tree).cpu_seconds for words in commands]

    rounds = [[seconds(None), seconds(released_tree())] for _ in range(ROUNDS)]
    for name, pair in zip(("build", "update"), np.median(rounds, axis=0).T, strict=True):
        yield f"`{name}` on `airline`; the last release", *pair


def main() -> None:
    airline = read_tasks()["airline"]["file"]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        rows = [
            *one_forecast(airline, scratch),
            *m3_monthly(scratch),
            *build_and_update(airline, scratch),
        ]
    cells = ([name, f"{a:.3g}", f"{b:.3g}", f"{a / b:.3g}"] for name, a, b in rows)
    print_table(["Measured", "pastcast", "The other", "Ratio"], cells)


if __name__ == "__main__":
    main()
