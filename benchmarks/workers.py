"""A sweep of equal fits with two workers, beside the same sweep with one.

python -m benchmarks.workers

Each pool first runs a short sweep, so that starting TensorFlow is not timed.
"""

import tempfile
import time
from pathlib import Path

from pastcast.api.studies import sweep
from pastcast.formats.studies import Sweep

SETTINGS = [
    'models={lstm = {kind = "stacked-lstm", units = [64, 32]}}',
    "sweep.values.models.lstm.l2=[0, 0.001]",
    "sweep.seeds=2",
]


def timed(workers: int, *, epochs: int) -> tuple[float, Sweep]:
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        settings = [*SETTINGS, f"train.epochs={epochs}"]
        record = sweep("stocks", out=Path(out), settings=settings, workers=workers)
        return time.perf_counter() - start, record


def main() -> None:
    measured = {}
    for workers in (1, 2):
        timed(workers, epochs=1)
        measured[workers] = timed(workers, epochs=6)
    serial_seconds, serial = measured[1]
    print("| Workers | Seconds for 4 fits | Speed-up | Same results |\n|---|---|---|---|")
    for workers, (seconds, record) in measured.items():
        same = "yes" if record == serial else "no"
        print(f"| {workers} | {seconds:.1f} | {serial_seconds / seconds:.2f} | {same} |")


if __name__ == "__main__":
    main()
