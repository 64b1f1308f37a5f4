"""When a data set's rows are due: its clock, the times ahead, and the rows that it lacks."""

from pastcast.forecasting.calendar import (
    absent_rows,
    later_times,
    longest_bridged_gap,
)
from pastcast.forecasting.timetable import month_number, weekday
from pastcast.trainer.data.calendar.inference import (
    SHORTEST_DAY,
    daily_clock,
    intraday_clock,
    numbered_clock,
    usual_gap,
)
from pastcast.trainer.data.calendar.words import describe, in_words

__all__ = [
    "SHORTEST_DAY",
    "absent_rows",
    "daily_clock",
    "describe",
    "in_words",
    "intraday_clock",
    "later_times",
    "longest_bridged_gap",
    "month_number",
    "numbered_clock",
    "usual_gap",
    "weekday",
]
