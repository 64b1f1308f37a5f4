"""The `[backtest]` and `[sweep]` tables."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from pastcast.config.section import Section

Share = Annotated[float, Field(gt=0, lt=1)]


class BacktestConfig(Section):
    folds: Annotated[int, Field(ge=1, le=100)] = 3
    mode: Literal["expanding", "sliding"] = "expanding"
    # Shares of the times before the test period: for all folds together, and for each fold.
    scored: Share = 0.4
    validation: Share = 0.15
    hold_out: bool | list[str] = False

    @model_validator(mode="after")
    def _leaves_rows_to_train_on(self) -> Self:
        if self.scored + self.validation >= 1:
            raise ValueError("scored and validation must add up to less than 1")
        return self


class Range(Section):
    """What a random search draws from. Whole bounds give whole numbers."""

    low: int | float
    high: int | float
    log: bool = False


class SweepConfig(Section):
    values: dict[str, list[Any] | Range] = Field(default={})
    together: dict[str, list[Any]] = Field(default={})
    trials: PositiveInt | None = None  # drawn at random; without it, the whole grid
    seeds: PositiveInt = 3
    on: Literal["validation", "folds"] = "validation"
    metric: Literal["pinball", "mae"] = "pinball"

    @field_validator("values", "together", mode="before")
    @classmethod
    def _by_dotted_key(cls, table: Any) -> Any:
        return dict(_flattened(table)) if isinstance(table, dict) else table

    @field_validator("together")
    @classmethod
    def _in_step(cls, lists: dict[str, list[Any]]) -> dict[str, list[Any]]:
        if len({len(values) for values in lists.values()}) > 1:
            raise ValueError("settings that change together need lists of one length")
        return lists


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads a dotted key without quotes as nested tables."""
    for name, value in table.items():
        key = prefix + name.strip("\"'")
        if isinstance(value, dict) and not value.keys() & Range.model_fields.keys():
            yield from _flattened(value, f"{key}.")
        elif isinstance(value, dict):
            yield key, _checked_range(key, value)
        elif isinstance(value, list) and value:
            yield key, value
        else:
            raise ValueError(f"{key} needs a list of values, such as [1, 2], or a range")


def _checked_range(key: str, bounds: dict[str, Any]) -> dict[str, Any]:
    low, high = bounds.get("low"), bounds.get("high")
    numbers = isinstance(low, int | float) and isinstance(high, int | float)
    if not numbers or bounds["low"] >= high or (bounds.get("log") and bounds["low"] <= 0):
        raise ValueError(f"{key} needs a low below its high, and above 0 where log is true")
    return bounds
