"""The `[data]` table: where the file is, and how to read it where it is ambiguous."""

from pathlib import Path

from pydantic import PositiveInt

from pastcast.config.section import Section


class DataConfig(Section):
    path: Path | None = None
    target: str | list[str] | None = None
    time: str | None = None
    instrument: str | None = None
    timezone: str | None = None
    date_format: str | None = None
    eligible: str | None = None
    weight: str | None = None
    sequence: str | None = None
    lookahead: PositiveInt | None = None
    # What a recipe without its own data tells the user.
    how_to_get: str | None = None
