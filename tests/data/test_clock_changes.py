"""Grids of days by hours, over the days that have 23 and 25 hours."""

import numpy as np
import pandas as pd
import pytest

from pastcast.config import DataConfig
from pastcast.errors import UserError
from pastcast.trainer.data.reading import read_table
from tests.data.tables import values

# The days, and the hour that spring skips and that autumn repeats.
ZONES = {
    "Europe/Berlin": (["2024-03-30", "2024-03-31", "2024-10-26", "2024-10-27", "2024-10-28"], 2, 2),
    "US/Eastern": (["2024-03-09", "2024-03-10", "2024-11-02", "2024-11-03", "2024-11-04"], 2, 1),
}
NUMBERS = [f"H{hour}" for hour in range(1, 26)]
CLOCKS = [f"{hour:02}:00" for hour in range(26)]


def instants(day, zone, count=1):
    start, end = (pd.Timestamp(day) + pd.Timedelta(days=days) for days in (0, 1))
    return pd.date_range(start, end, freq=f"{60 // count}min", tz=zone, inclusive="left")


def grid(header, zone, style, *, count=1, void="", days=None):
    """Each cell holds the number of its period since 1970. count: periods in an hour."""
    usual_days, skipped, repeated = ZONES[zone]
    lines, wanted = [["Date", *header]], []
    for day in days or usual_days:
        times = instants(day, zone, count).as_unit("s").asi8 * count // 3600
        wanted += times.tolist()
        cells, none = list(map(str, times)), [void] * count
        if style != "counted on" and len(cells) < 24 * count:
            cells[skipped * count : skipped * count] = none
        again = slice((repeated + 1) * count, (repeated + 2) * count)
        if style == "last" and len(cells) > 24 * count:
            cells = cells[: again.start] + cells[again.stop :] + cells[again]
        if style == "in place" and len(cells) == 24 * count:
            cells[again.start : again.start] = none
        lines.append([day, *(cells + none * 2)[: len(header)]])
    return "\n".join(map(",".join, lines)), np.array(wanted)


BERLIN = "Europe/Berlin"
GRIDS = {
    "H25 ends the day": (NUMBERS, BERLIN, "counted on", {}),
    "H25 with no spring": (NUMBERS, BERLIN, "counted on", {"days": ZONES[BERLIN][0][2:]}),
    "spring with no H25": (NUMBERS[:24], BERLIN, "counted on", {"days": ZONES[BERLIN][0][:3]}),
    "H25 is the repeated hour": (NUMBERS, "US/Eastern", "last", {}),
    "0 for no hour": (NUMBERS, BERLIN, "counted on", {"void": "0"}),
    "3A and 3B": ([*NUMBERS[:2], "H3A", "H3B", *NUMBERS[3:24]], BERLIN, "in place", {}),
    "H2 twice": ([*NUMBERS[:2], *NUMBERS[1:24]], "US/Eastern", "in place", {"void": "-"}),
    "H3* at the end": ([*NUMBERS[:24], "H3*"], BERLIN, "last", {}),
    "02:00 twice": ([*CLOCKS[:3], *CLOCKS[2:24]], BERLIN, "in place", {}),
    "up to 24:00": (CLOCKS[:25], BERLIN, "counted on", {}),
    "50 half hours": (list(map(str, range(1, 51))), BERLIN, "counted on", {"count": 2}),
    "100 quarters": (list(map(str, range(1, 101))), BERLIN, "last", {"count": 4}),
}


@pytest.mark.parametrize(("header", "zone", "style", "options"), GRIDS.values(), ids=GRIDS)
def test_every_cell_gets_its_own_instant(read, header, zone, style, options):
    text, wanted = grid(header, zone, style, **options)
    table = read(text, timezone=zone)
    assert values(table) == wanted.tolist()
    assert (table.time == wanted * table.clock.step).all()
    assert not table.findings and not table.empty_times


@pytest.mark.parametrize("style", ["counted on", "last"])
def test_hours_under_their_ends_keep_those_times(read, style):
    text, wanted = grid(CLOCKS[1:], "US/Eastern", style)
    table = read(text, timezone="US/Eastern")
    assert values(table) == wanted.tolist()
    assert (table.time == (wanted + 1) * table.clock.step).all()


@pytest.mark.parametrize(
    ("last", "settings", "message"),
    [
        ("H25", {}, 'H25 has a value on line 5.*data.timezone.*"Europe/Berlin"'),
        ("H25", {"timezone": "Asia/Tokyo"}, "clocks in Asia/Tokyo do not go back"),
        ("DST", {"timezone": BERLIN}, "DST has values only on the day when clocks go back"),
    ],
)
def test_a_25th_hour_with_no_place_is_refused(read, last, settings, message):
    with pytest.raises(UserError, match=message):
        read(grid([*NUMBERS[:24], last], BERLIN, "last")[0], **settings)


def test_an_empty_25th_hour_needs_no_zone(read):
    text, wanted = grid(NUMBERS, BERLIN, "last", days=["2024-01-30", "2024-01-31"])
    assert values(read(text)) == wanted.tolist()


def test_a_typed_columns_zone_is_the_default_unless_a_run_has_its_own():
    time = pd.date_range("2024-03-25", periods=200, freq="h", tz="Europe/Paris")
    frame = pd.DataFrame({"time": time, "y": range(200)})
    table = read_table(DataConfig(), frame=frame)
    assert table.clock.timezone == "Europe/Paris"
    assert table.time.tolist() == time.as_unit("us").asi8.tolist()
    data = DataConfig(step="6h", aggregate="mean")
    in_utc = read_table(data, frame=frame.assign(time=time.tz_convert("UTC")))
    assert read_table(data, frame=frame, clock=in_utc.clock).time.tolist() == in_utc.time.tolist()
