"""A short, commented config for a table."""

import textwrap
from typing import Any

import tomli_w

from pastcast.config import Config
from pastcast.trainer.data.calendar import describe
from pastcast.trainer.data.table import Table
from pastcast.trainer.task.planning import choose_periods, choose_window


def starter_config(table: Table, config: Config, *, title: str, data_path: str | None) -> str:
    """TOML text that keeps every setting that `config` was given."""
    settings, clock = config.given(), table.clock
    first, last = map(clock.spell, table.span)
    notes = {
        "data": [
            f"{len(table.time):,} rows from {first} to {last}. Step: {describe(clock)}.",
            *table.choices,
        ],
        "split": ["By default 70 / 15 / 15 in time. To fix the periods, set:"],
        "forecast": ["A forecast sees `window` rows, and reaches `horizon` steps ahead."],
        "train": ["At most so many epochs: training stops when validation stops improving."],
    }
    if table.candidates:
        notes["data"].append(f"Check the target. It could be: {', '.join(table.candidates[:30])}.")
    if clock.kind != "steps" and not clock.dates_only and not config.data.timezone:
        notes["data"].append(
            'Hours and weekdays are in UTC. To change that: timezone = "Asia/Tokyo"'
        )
    if "split" in settings:
        notes["split"] = []
    else:
        periods = choose_periods(table, config)
        for name in ("validation_start", "test_start"):
            notes["split"].append(f"{name} = {clock.spell(getattr(periods, name))}")
    file = {"path": data_path} if data_path else {}
    found: dict[str, dict[str, Any]] = {
        "data": file | {"target": table.targets if table.targets[1:] else table.targets[0]},
        "split": {},
        "forecast": {"window": choose_window(table, config), "horizon": 1},
        "train": {"epochs": config.train.epochs, "seed": config.train.seed},
    }
    settings.setdefault("data", {}).update(file)
    blocks = [tomli_w.dumps({"title": settings.pop("title", title)})]
    for name, values in found.items():
        body = tomli_w.dumps(values | settings.pop(name, {}))
        blocks.append(f"[{name}]\n{''.join(map(_comment, notes[name]))}{body}")
    return "\n".join([*blocks, tomli_w.dumps(settings)]).rstrip() + "\n"


def _comment(text: str) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return "".join(f"# {line}\n" for line in textwrap.wrap(printable, 96))
