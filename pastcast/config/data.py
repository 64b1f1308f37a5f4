"""The `[data]` table: where the file is, and how to read it where it is ambiguous."""

import re
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Literal, Self
from zoneinfo import available_timezones

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveInt,
    StrictInt,
    model_validator,
)

from pastcast.config.section import Section
from pastcast.errors import did_you_mean

_STEP_UNITS = {"s": "second", "min": "minute", "h": "hour", "d": "day", "w": "week"}
_STEP_UNITS |= {"mo": "month", "y": "year"}
_STEP = re.compile(r"([1-9]\d{0,2})? ?([a-z]+)")
Edge = StrictInt | date | datetime


def _a_count_and_a_unit(step: str) -> str:
    match = _STEP.fullmatch(step.strip().lower())
    units = {word: unit for unit, name in _STEP_UNITS.items() for word in (unit, name, name + "s")}
    if not match or match[2] not in units:
        raise ValueError("give a step such as 15min, 1h, 1d, 1w, 1mo or 1y")
    return f"{match[1] or 1}{units[match[2]]}"


def _one_or_several(codes: object) -> object:
    return [codes] if isinstance(codes, str | int | float) else codes


def _pairs_of_times(spans: object) -> object:
    if not isinstance(spans, list | tuple):
        raise ValueError("give first and last times, as in [[2020-03-12, 2020-05-31]]")
    return [spans] if spans and not isinstance(spans[0], list | tuple) else spans


def _a_known_zone(name: str) -> str:
    zones = {zone.casefold(): zone for zone in sorted(available_timezones())}
    if name.casefold() not in zones:
        hint = did_you_mean(name, zones.values())
        near = f" ({hint})" if hint.endswith("?") else ""
        raise ValueError(f"give a time zone by a name such as Europe/Berlin{near}")
    return zones[name.casefold()]


class DataConfig(Section):
    path: Path | None = None
    target: str | Annotated[list[str], Field(min_length=1)] | None = None
    time: str | Annotated[list[str], Field(min_length=1, max_length=2)] | None = None
    instrument: str | list[str] | None = None
    known: str | list[str] | None = None
    static: str | list[str] | None = None
    rivals: str | list[str] | None = None
    step: Annotated[str, AfterValidator(_a_count_and_a_unit)] | None = None
    aggregate: Literal["sum", "mean", "last"] | None = None
    absent: Literal["zero", "last"] | None = None
    missing: Annotated[list[float | str], BeforeValidator(_one_or_several)] | None = None
    ignore: Annotated[list[tuple[Edge, Edge]], BeforeValidator(_pairs_of_times)] | None = None
    timezone: Annotated[str, AfterValidator(_a_known_zone)] | None = None
    date_format: str | None = None
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None
    eligible: str | None = None
    weight: str | None = None
    sequence: str | None = None
    lookahead: PositiveInt | None = None
    # What a recipe without its own data tells the user.
    how_to_get: str | None = None

    def absent_is_zero(self, *, bars: bool) -> bool:
        return self.absent == "zero" or (not self.absent and self.aggregate == "sum" and not bars)

    def listed(self, setting: str) -> list[str]:
        """The columns of a setting that takes a name or a list of them."""
        value = getattr(self, setting) or []
        return [value] if isinstance(value, str) else list(value)

    def step_parts(self) -> tuple[int, str]:
        """15 and `minute` for `15min`."""
        count, unit = _STEP.findall(str(self.step))[0]
        return int(count or 1), _STEP_UNITS[unit]

    @model_validator(mode="after")
    def _labels_keep_their_rows(self) -> Self:
        if self.lookahead and (self.step or self.aggregate or self.absent == "zero"):
            raise ValueError(
                "lookahead counts the file's rows, so remove step, aggregate and absent"
            )
        return self
