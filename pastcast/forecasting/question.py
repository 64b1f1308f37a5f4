"""What a user asks of a forecast, beyond its steps and seven quantiles."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from pastcast.errors import UserError

CALENDAR_PERIODS = {"1d": "day", "1w": "week", "1mo": "month", "3mo": "quarter", "1y": "year"}


@dataclass(frozen=True)
class Question:
    totals: bool = False
    period: str | int | None = None  # of the calendar, or so many steps; by default the horizon
    by: str | Sequence[str] = ()
    overall: bool = False
    quantiles: Sequence[float] = ()
    above: float | None = None
    explain: bool = False

    def __post_init__(self) -> None:
        period = str(self.period)
        is_steps = period.isascii() and period.isdigit() and 0 < float(period) < 1e9
        if self.period is not None and period not in CALENDAR_PERIODS and not is_steps:
            raise UserError(
                f"The period is {period}. Give a number of steps, or one of: "
                f"{', '.join(CALENDAR_PERIODS)}."
            )
        for level in self.quantiles:
            if not 0.01 <= level <= 0.99:
                raise UserError(
                    f"A quantile lies from 0.01 to 0.99, such as 0.98 for 98%, not at {level:g}."
                )
        if self.above is not None and not math.isfinite(self.above):
            raise UserError(f"above is {self.above}. Give a number.")
        if self.explain and self.is_of_totals:
            raise UserError("Parts explain each step's forecast. Ask for totals in another call.")

    @property
    def columns(self) -> list[str]:
        return [self.by] if isinstance(self.by, str) else list(self.by)

    @property
    def is_of_totals(self) -> bool:
        return self.totals or self.period is not None or bool(self.columns) or self.overall


def quantile_name(level: float) -> str:
    """q05, q50 or q975."""
    return "q" + f"{level:.8f}"[2:].rstrip("0").ljust(2, "0")
