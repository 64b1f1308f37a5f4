"""From what clocks showed to instants in UTC, or to local dates for daily bars."""

import re
from dataclasses import replace
from zoneinfo import available_timezones

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.clock import DAY, HOUR, MINUTE
from pastcast.errors import UserError
from pastcast.forecasting.timetable import weekday
from pastcast.trainer.data.table import NONE, Table

# One zone for each common rule of changing the clocks.
_CHANGING_ZONES = (
    "America/New_York",
    "Europe/Berlin",
    "Europe/London",
    "Europe/Athens",
    "Australia/Sydney",
    "Pacific/Auckland",
)
# CST and IST stand for several zones.
_ABBREVIATIONS = {
    "Europe/Berlin": "(?i:CES?T|MES?Z)",
    "Europe/Athens": "(?i:EES?T)",
    "Europe/London": "WES?T|BST",
    "America/New_York": "E[SDP]?T",
    "America/Chicago": "C[DP]T",
    "America/Denver": "M[SDP]T",
    "America/Los_Angeles": "P[SDP]?T",
    "Asia/Tokyo": "(?i:JST)",
    "Australia/Sydney": "(?i:AE[SD]T)",
}
# An offset must not carry a placeholder such as 9999-12-31 out of Python's years.
_ZONED_YEARS = np.array(["0001-01-03", "9999-12-29"], dtype="datetime64[us]")
# Midnight anywhere east of Greenwich is no earlier than this in UTC, on the day before.
_EARLIEST_MIDNIGHT = 10 * HOUR


def zone_in_header(header: str) -> str | None:
    """`Europe/Berlin` for `Time (CET/CEST)`."""
    for name in re.findall(r"[A-Z]\w+(?:/[A-Z][\w-]+)+", header):
        if name in available_timezones():
            return str(name)
    for zone, letters in _ABBREVIATIONS.items():
        if re.search(rf"(?<![A-Za-z])(?:{letters})(?![A-Za-z])", header):
            return zone
    return None


def offset_in_header(header: str) -> int | None:
    """Microseconds east of UTC, for `Time (UTC)` or `Time (GMT+1)`."""
    found = re.search(r"(?i)(?:utc|gmt)(?: ?([-+])(\d\d?):?(\d\d)?|(?![a-z]| ?[-+±/]))", header)
    if not found:
        return None
    return int(f"{found[1] or ''}1") * (int(found[2] or 0) * HOUR + int(found[3] or 0) * MINUTE)


def _index(times: Array) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(np.clip(times.view("datetime64[us]"), *_ZONED_YEARS))


def wall_times(instants: Array, zone: str) -> Array:
    if zone == "UTC":
        return instants
    return np.asarray(_index(instants).tz_localize("UTC").tz_convert(zone).tz_localize(None).asi8)


def _localized(wall: Array, zone: str, *, summer: bool, skipped: str = "NaT") -> Array:
    """NONE for a time that the zone skipped. `summer` settles a time that it repeated."""
    ambiguous = np.full(len(wall), summer)
    return np.array(_index(wall).tz_localize(zone, ambiguous=ambiguous, nonexistent=skipped).asi8)


def day_starts(days: Array, zone: str) -> Array:
    """The instant at which each local date begins, which is at 01:00 where midnight is skipped."""
    return _localized(days, zone, summer=True, skipped="shift_forward")


def day_lengths(days: Array, zone: str) -> Array:
    """days: midnights on the wall clock, or NONE."""
    days = np.where(days == NONE, 0, days)
    return np.asarray(day_starts(days + DAY, zone) - day_starts(days, zone))


def going_back(days: Array, zone: str | None) -> str | None:
    """`zone`, or else a common one, if its clocks go back on all of these days."""
    zones = [zone] if zone else _CHANGING_ZONES
    return next((one for one in zones if (day_lengths(days, one) > DAY).all()), None)


def local_dates(*, wall: Array, offset: Array, usable: Array, zone: str | None) -> Array:
    """Midnight of each daily bar's own date. The usable rows decide. All: [row]."""
    if not (wall % DAY).any():
        return wall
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


def as_instants(table: Table, *, usable: Array, zone: str | None) -> Table:
    """With times in UTC, and a remark where the zone did not fit. Rows are in the file's order."""
    wall, offset, series = table.time, table.offset, table.series
    bare = offset == NONE
    time = wall - np.where(bare, 0, offset)
    if zone in (None, "UTC") or not bare.any():
        return replace(table, time=time)
    rows = np.flatnonzero(bare)
    summer, winter = (_localized(wall[rows], str(zone), summer=flag) for flag in (True, False))
    if len(skipped_rows := rows[(summer == NONE) & usable[rows]]):
        # Power companies label an hour by its end, so theirs is the hour after.
        starts = wall[rows[usable[rows]]] - HOUR
        if not (wall % HOUR).any() and (_localized(starts, str(zone), summer=True) != NONE).all():
            time = as_instants(replace(table, time=wall - HOUR), usable=usable, zone=zone).time
            return replace(table, time=time + HOUR)
        skipped = pd.Timestamp(wall[skipped_rows[0]], unit="us")
        before = (skipped - pd.Timedelta(days=1)).tz_localize(zone)
        time[rows] -= before.utcoffset() // pd.Timedelta(microseconds=1)
        return replace(table, time=time).noting(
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
    second = twice[_is_second_pass(wall=wall[rows[twice]], series=series[rows[twice]])]
    time[rows[second]] = winter[second]
    return replace(table, time=time)


def _is_second_pass(*, wall: Array, series: Array) -> Array:
    """Which rows of a repeated hour come after clocks went back. Both: [row], oldest first."""
    rows = pd.DataFrame({"series": series, "day": wall // DAY, "wall": wall})
    nights = [rows.series, rows.day]
    went_back = (rows.wall.groupby(nights).diff() < 0).groupby(nights).cummax()
    return np.asarray(rows.duplicated().where(rows.duplicated(keep=False), went_back), dtype=bool)


def refuse_repeated_hour(conflicts: Array, *, time: Array) -> None:
    """Rows that differ at a time when clocks go back are two times, in a zone that we lack."""
    # An hour may be labelled by its end.
    for shift in (0, HOUR) if not (time % HOUR).any() else (0,):
        for zone in _CHANGING_ZONES:
            summer, winter = (_localized(conflicts - shift, zone, summer=x) for x in (True, False))
            twice = conflicts[summer != winter]
            # Years of rows have other conflicts too, of which one in 8,760 falls there by chance.
            if 50 * len(twice) > len(conflicts) and len(conflicts) < max(len(time) / 3, 5):
                raise UserError(
                    f"{pd.Timestamp(twice[0], unit='us')} comes twice with different values, as "
                    "when clocks go back. Set data.timezone to the zone of these times, such as "
                    f'"{zone}", to keep both rows, or to "UTC" if they are duplicates.'
                )
