"""From what clocks showed to instants in UTC, or to local dates for daily bars."""

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.clock import DAY, HOUR
from pastcast.errors import UserError
from pastcast.trainer.data.calendar import weekday
from pastcast.trainer.data.reading.times import NONE

# One zone for each common rule of changing the clocks.
_CHANGING_ZONES = (
    "America/New_York",
    "Europe/Berlin",
    "Europe/London",
    "Europe/Athens",
    "Australia/Sydney",
    "Pacific/Auckland",
)
# An offset must not carry a placeholder such as 9999-12-31 out of Python's years.
_ZONED_YEARS = np.array(["0001-01-03", "9999-12-29"], dtype="datetime64[us]")
# Midnight anywhere east of Greenwich is no earlier than this in UTC, on the day before.
_EARLIEST_MIDNIGHT = 10 * HOUR


def _index(times: Array) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(np.clip(times.view("datetime64[us]"), *_ZONED_YEARS))


def wall_times(instants: Array, zone: str) -> Array:
    if zone == "UTC":
        return instants
    return np.asarray(_index(instants).tz_localize("UTC").tz_convert(zone).tz_localize(None).asi8)


def _localized(wall: Array, zone: str, *, summer: bool) -> Array:
    """NONE for a time that the zone skipped. `summer` settles a time that it repeated."""
    ambiguous = np.full(len(wall), summer)
    return np.array(_index(wall).tz_localize(zone, ambiguous=ambiguous, nonexistent="NaT").asi8)


def local_dates(*, wall: Array, offset: Array, usable: Array, zone: str | None) -> Array:
    """Midnight of each daily bar's own date. The usable rows decide. All: [row]."""
    # Most, since the last bar may bear the time of the download.
    in_utc = (offset == 0).all() and (wall[usable] % DAY != 0).mean() > 0.25
    if in_utc and zone:
        wall = wall_times(wall, zone)
    dates = wall // DAY * DAY
    clock = wall - dates
    # London's midnight, seen from a zone that keeps other summer times, is 23:00 for a while.
    if (clock[usable] == 0).any():
        return np.asarray(dates + DAY * (clock == 23 * HOUR))
    # Midnight in Tokyo or Berlin is the day before in UTC. It shows in weeks that start on Sunday.
    later = dates + DAY * (clock >= _EARLIEST_MIDNIGHT)
    is_shifted = (weekday(dates[usable]) == 6).any() and (weekday(later[usable]) < 5).all()
    return np.asarray(later if in_utc and not zone and is_shifted else dates)


def instants(
    *, wall: Array, offset: Array, instrument: Array, usable: Array, zone: str | None
) -> tuple[Array, str | None]:
    """Times in UTC, and a remark where the zone did not fit. All: [row], in the file's order."""
    bare = offset == NONE
    time = wall - np.where(bare, 0, offset)
    if zone in (None, "UTC") or not bare.any():
        return time, None
    rows = np.flatnonzero(bare)
    summer, winter = (_localized(wall[rows], str(zone), summer=flag) for flag in (True, False))
    if len(skipped_rows := rows[(summer == NONE) & usable[rows]]):
        skipped = pd.Timestamp(wall[skipped_rows[0]], unit="us")
        before = (skipped - pd.Timedelta(days=1)).tz_localize(zone)
        time[rows] -= before.utcoffset() // pd.Timedelta(microseconds=1)
        return time, (
            f"The file has {skipped}, which clocks in {zone} skipped, so all its times are read "
            "as that zone's standard time, with no summer time."
        )
    time[rows] = summer
    # Some exports keep an empty row for the hour that clocks skip. It joins the hour after.
    unreal = rows[summer == NONE]
    time[unreal] = _localized(wall[unreal] + HOUR, str(zone), summer=True)
    twice = np.flatnonzero(summer != winter)
    if (np.diff(wall) < 0).sum() > (np.diff(wall) > 0).sum():  # newest first
        twice = twice[::-1]
    second = twice[_is_second_pass(wall=wall[rows[twice]], instrument=instrument[rows[twice]])]
    time[rows[second]] = winter[second]
    return time, None


def _is_second_pass(*, wall: Array, instrument: Array) -> Array:
    """Which rows of a repeated hour come after clocks went back. Both: [row], oldest first."""
    rows = pd.DataFrame({"instrument": instrument, "day": wall // DAY, "wall": wall})
    nights = [rows.instrument, rows.day]
    went_back = (rows.wall.groupby(nights).diff() < 0).groupby(nights).cummax()
    return np.asarray(rows.duplicated().where(rows.duplicated(keep=False), went_back), dtype=bool)


def refuse_repeated_hour(conflicts: Array) -> None:
    """Rows that differ at a time when clocks go back are two times, in a zone that we lack."""
    for zone in _CHANGING_ZONES:
        summer, winter = (_localized(conflicts, zone, summer=flag) for flag in (True, False))
        if 2 * (summer != winter).sum() > len(conflicts):
            repeated = pd.Timestamp(conflicts[summer != winter][0], unit="us")
            raise UserError(
                f"{repeated} comes twice with different values, as when clocks go back. Set "
                f'data.timezone to the zone of these times, such as "{zone}", to keep both rows, '
                'or to "UTC" if they are duplicates.'
            )
