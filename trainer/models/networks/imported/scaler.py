"""The scaler of an imported model: fitted as scikit-learn's are, or given by its numbers."""

from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, field_validator, model_validator

from pastcast.arrays import Array
from pastcast.config.section import Section

Rule = Literal["minmax", "standard"]
# As shares of the scale. Numbers that were typed in are rounded.
NEAR, APART = 1e-2, 1e-3


class Numbers(Section):
    min: list[float] = Field(default=[])
    max: list[float] = Field(default=[])
    mean: list[float] = Field(default=[])
    std: list[float] = Field(default=[])

    @field_validator("*", mode="before")
    @classmethod
    def _one_or_several(cls, numbers: Any) -> Any:
        return [numbers] if isinstance(numbers, int | float) else numbers

    @model_validator(mode="after")
    def _a_pair_for_each_column(self) -> Self:
        lengths = {name: len(numbers) for name, numbers in self if numbers}
        if set(lengths) not in ({"min", "max"}, {"mean", "std"}) or len({*lengths.values()}) > 1:
            raise ValueError("give min and max, or mean and std, with as many numbers in each")
        if (self.pairs[:, 1] < 0).any():
            raise ValueError("no max may be below its min, and no std below 0")
        return self

    @property
    def rule(self) -> Rule:
        return "minmax" if self.min else "standard"

    @property
    def pairs(self) -> Array:
        """[column, 2]: the centre and the scale."""
        scale = np.subtract(self.max, self.min) if self.min else self.std
        return _usable(np.column_stack([self.min or self.mean, scale]))


def fitted_so_far(values: Array, rule: Rule) -> Array:
    """[row, 2]: the centre and the scale of the values [row] up to each."""
    so_far = pd.Series(values).expanding()
    if rule == "minmax":
        return _usable(np.column_stack([so_far.min(), so_far.max() - so_far.min()]))
    return _usable(np.column_stack([so_far.mean(), so_far.std(ddof=0)]))


def _usable(pairs: Array) -> Array:
    pairs[pairs[:, 1] == 0, 1] = 1
    return pairs


def saw_later_rows(pair: Array, rule: Rule, *, values: Array, is_later: Array) -> bool:
    """Whether a given centre and scale are those of the values up to a later row, and no earlier.

    values and is_later are [row], in order of time.
    """
    distance = np.abs(fitted_so_far(values, rule) - pair).sum(axis=1) / pair[1]
    earlier, later = (np.fmin.reduce(distance[x], initial=np.inf) for x in (~is_later, is_later))
    return bool(earlier > APART and later < min(NEAR, earlier / 10))
