"""Times of the week at which one series is always closed, though the clock runs on."""

import numpy as np

from pastcast.arrays import Array
from pastcast.clock import DAY, WEEK, Clock

FEWEST_WEEKS, MOST_WEEKS = 4, 26  # the latest ones
CLOSED, OPEN = 0.1, 0.7  # the share of weeks with a row at that time


def closed_times(clock: Clock, time: Array) -> int:
    """How many rows of a week are. time: those of one series' values, ascending."""
    if clock.kind != "continuous" or clock.step > DAY or WEEK % clock.step:
        return 0
    weeks, week = min((time[-1] - time[0]) // WEEK, MOST_WEEKS), WEEK // clock.step
    latest = time[time > time[-1] - weeks * WEEK]
    if weeks < FEWEST_WEEKS or len(latest) > weeks * (week - 1 + CLOSED):
        return 0
    shares = np.bincount(latest % WEEK // clock.step, minlength=week) / weeks
    is_open = shares >= CLOSED
    return int((~is_open).sum()) if is_open.any() and np.median(shares[is_open]) > OPEN else 0
