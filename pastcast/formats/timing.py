"""Which rows a forecast is about, counted from its origin."""

from dataclasses import dataclass

import numpy as np

from pastcast.arrays import Array


@dataclass(frozen=True)
class Timing:
    """A forecast of the next values of a series, or of a label column that is known later.

    next values, horizon 2     origin 5 forecasts rows 6 and 7, and knows the target up to row 5
    a label, look-ahead 3      origin 5 forecasts row 5, and knows the target up to row 2
    """

    horizon: int
    first_lead: int  # rows from the origin to the first row forecast
    delay: int  # rows until a row's target value is known

    @classmethod
    def of(cls, *, horizon: int, lookahead: int | None) -> "Timing":
        return cls(1, 0, lookahead) if lookahead else cls(horizon, 1, 0)

    @property
    def leads(self) -> Array:
        """[step]: the rows from the origin to the row forecast."""
        return self.first_lead + np.arange(self.horizon)

    @property
    def distances(self) -> Array:
        """[step]: the rows from the last known target value to the row forecast."""
        return self.leads + self.delay

    @property
    def rows_ahead(self) -> int:
        return self.first_lead + self.horizon - 1

    @property
    def reach(self) -> int:
        """The rows from an origin until all its outcomes are known."""
        return self.rows_ahead + self.delay

    @property
    def fills_gaps(self) -> bool:
        """A look-ahead counts the file's own rows, so none may be added."""
        return not self.delay
