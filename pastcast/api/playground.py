"""Makes the files of the page on which visitors forecast a series of their own.

They hold no user's data, so they are made with the package: `python -m pastcast.api.playground`.
The network's inputs depend on the seasons, so each usual calendar has a description. The page sets
the horizon and the clock. Every file is compressed, since hosts leave weights as they are.
"""

import shutil
import zlib

from pastcast.clock import Clock
from pastcast.config.data import DataConfig
from pastcast.exporter.browser_code import ASSETS, PLAYGROUND
from pastcast.exporter.bundle.forecasters import portable
from pastcast.exporter.conversion.tfjs import layers_model
from pastcast.formats.forecaster import Layout
from pastcast.trainer.models.pretrained.description import zero_shot
from pastcast.trainer.models.pretrained.shipped import shipped_network

_MINUTES = (1, 2, 5, 10, 15, 20, 30, 60, 120, 180, 240, 360, 480, 720)
CALENDARS: list[tuple[int, ...]] = [
    (),
    *((1440 // minutes, 7 * 1440 // minutes) for minutes in _MINUTES),
    *((days, 52 * days) for days in (5, 6, 7)),
    *((in_year,) for in_year in (2, 4, 6, 12, 13, 24, 26, 52)),
]


def write_playground() -> None:
    model, shards = layers_model(shipped_network().graph)
    files = {"model": model.encode(), "weights": b"".join(shards.values())}
    clock = Clock(kind="steps", step=1)
    layout = Layout(reading=DataConfig(), clock=clock, targets=["value"], horizon=1, longest_gap=0)
    for cycles in CALENDARS:
        made = zero_shot(layout, cycles)
        record = portable(made.model, made.description, networks={"model": "model"}, years=range(1))
        name = "-".join(map(str, cycles)) or "none"
        files[f"calendars/{name}"] = record.model_dump_json(by_alias=True).encode()
    shutil.rmtree(folder := ASSETS / PLAYGROUND, ignore_errors=True)
    (folder / "calendars").mkdir(parents=True)
    for name, content in files.items():
        (folder / f"{name}.zlib").write_bytes(zlib.compress(content))


if __name__ == "__main__":
    write_playground()
