"""The pretrained network, for the page on which visitors forecast a series of their own.

Its inputs depend on the seasons, so each usual calendar has a description. The page sets the
horizon and the clock. Every file is compressed with zlib, since hosts leave weights as they are.
"""

import tempfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pastcast.clock import Clock
from pastcast.config.data import DataConfig
from pastcast.exporter.bundle.forecasters import MODEL_FILE
from pastcast.exporter.bundle.packing import pack
from pastcast.exporter.bundle.records import PortableForecaster
from pastcast.formats.forecaster import Description, Layout, StepNetworkRecord

FOLDER = "playground"
QUICKLY = 3  # zlib's default level takes several times as long, to save a twentieth
_MINUTES = (1, 2, 5, 10, 15, 20, 30, 60, 120, 180, 240, 360, 480, 720)
CALENDARS: list[tuple[int, ...]] = [
    (),
    *((1440 // minutes, 7 * 1440 // minutes) for minutes in _MINUTES),
    *((days, 52 * days) for days in (5, 6, 7)),
    *((in_year,) for in_year in (2, 4, 6, 12, 13, 24, 26, 52)),
]


@dataclass(frozen=True)
class Pretrained:
    """What the trainer supplies."""

    network: Callable[[], Any]
    describe: Callable[[Layout, Sequence[int]], Description]  # for these seasons, in rows


def write_playground(bundle: Path, pretrained: Pretrained) -> None:
    (bundle / FOLDER / "calendars").mkdir(parents=True)
    for name, content in _files(pretrained).items():
        (bundle / FOLDER / f"{name}.zlib").write_bytes(content)


def calendars_in(bundle: Path) -> list[str]:
    """Their names. There is none where the bundle has no playground."""
    return sorted(path.stem for path in (bundle / FOLDER / "calendars").glob("*.zlib"))


@cache
def _files(pretrained: Pretrained) -> dict[str, bytes]:
    # Imported here, so that a site is built without Keras.
    from pastcast.exporter.conversion.tfjs import write_tfjs

    with tempfile.TemporaryDirectory() as scratch:
        write_tfjs(pretrained.network(), Path(scratch))
        [weights] = Path(scratch).glob("*.bin")
        files = {"model": Path(scratch, MODEL_FILE).read_bytes(), "weights": weights.read_bytes()}
    clock = Clock(kind="steps", step=1)
    layout = Layout(reading=DataConfig(), clock=clock, targets=["value"], horizon=1, longest_gap=0)
    for cycles in CALENDARS:
        record = PortableForecaster(
            description=pretrained.describe(layout, cycles),
            model=StepNetworkRecord(),
            arrays=pack({}),
            state_key="",
            networks={"model": "model"},
            closed_days=[],
            holidays={},
        )
        name = "-".join(map(str, cycles)) or "none"
        files[f"calendars/{name}"] = record.model_dump_json(by_alias=True).encode()
    return {name: zlib.compress(content, QUICKLY) for name, content in files.items()}
