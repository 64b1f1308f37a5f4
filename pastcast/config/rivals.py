"""The `[rivals.NAME]` tables: forecasts that were made elsewhere."""

from pathlib import Path
from typing import Self

from pydantic import PositiveInt, model_validator

from pastcast.config.section import Section


class RivalConfig(Section):
    path: Path | None = None  # a table of forecasts
    model: str | None = None  # one of those in the table
    step: PositiveInt | None = None  # how far ahead the column NAME of `data.rivals` was made

    @model_validator(mode="after")
    def _a_table_or_a_column(self) -> Self:
        if (self.path is None) == (self.step is None) or (self.model and self.path is None):
            raise ValueError(
                "give a path to a table of forecasts, or else the step at which the column of "
                "this name in data.rivals was forecast"
            )
        return self
