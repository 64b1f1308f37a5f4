"""The `[data]` table: where the file is, and how to read it where it is ambiguous."""

from pathlib import Path
from typing import Annotated, Literal
from zoneinfo import available_timezones

from pydantic import Field, PositiveInt, field_validator

from pastcast.config.section import Section
from pastcast.errors import did_you_mean


class DataConfig(Section):
    path: Path | None = None
    target: str | Annotated[list[str], Field(min_length=1)] | None = None
    time: str | Annotated[list[str], Field(min_length=1, max_length=2)] | None = None
    instrument: str | list[str] | None = None
    known: str | list[str] | None = None
    static: str | list[str] | None = None
    rivals: str | list[str] | None = None
    timezone: str | None = None
    date_format: str | None = None
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None
    eligible: str | None = None
    weight: str | None = None
    sequence: str | None = None
    lookahead: PositiveInt | None = None
    # What a recipe without its own data tells the user.
    how_to_get: str | None = None

    def listed(self, setting: str) -> list[str]:
        """The columns of a setting that takes a name or a list of them."""
        value = getattr(self, setting) or []
        return [value] if isinstance(value, str) else list(value)

    @field_validator("timezone")
    @classmethod
    def _a_known_zone(cls, name: str | None) -> str | None:
        if name is None:
            return None
        zones = {zone.casefold(): zone for zone in sorted(available_timezones())}
        if name.casefold() not in zones:
            hint = did_you_mean(name, zones.values())
            near = f" ({hint})" if hint.endswith("?") else ""
            raise ValueError(f"give a time zone by a name such as Europe/Berlin{near}")
        return zones[name.casefold()]
