"""The forecaster's calendar in TypeScript gives what Python gives."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pastcast.clock import DAY, HOUR, MINUTE, MONTH, SECOND, WEEK, Clock
from pastcast.forecasting.calendar import absent_rows, later_times
from tests.data.calendars import CALENDARS, NEW_YORK, dates, frame, micros

# Answers each line of input, so that one process serves every test.
SERVER = """
import { createInterface } from "node:readline";
import * as calendar from "./calendar";
import { readTimes } from "./reading/times";
function parseAll(clock, cells) {
  const sheet = { names: ["time"], cells: () => cells, where: String };
  try {
    return [...readTimes(sheet, ["time"], { clock, groups: [[...cells.keys()]] })];
  } catch (error) {
    return error.message;
  }
}
createInterface({ input: process.stdin }).on("line", (line) => {
  const { script, ...given } = JSON.parse(line);
  const names = { ...calendar, parseAll, ...given };
  const answer = new Function(...Object.keys(names), `return ${script}`)(...Object.values(names));
  console.log(JSON.stringify(answer));
});
"""
ZONES = ["UTC", NEW_YORK, "Europe/London", "Australia/Lord_Howe", "Asia/Kathmandu", "Africa/Cairo"]


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    server = tmp_path_factory.mktemp("calendar") / "server.cjs"
    esbuild = [shutil.which("npx"), "--no", "--", "esbuild"]
    subprocess.run(
        [*esbuild, "--bundle", "--platform=node", f"--outfile={server}"],
        input=SERVER.encode(),
        cwd=Path(__file__).parents[2] / "site" / "forecaster",
        check=True,
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([shutil.which("node"), server], **pipes) as process:

        def evaluate(script, clock, **given):
            stored = clock.model_dump() | {"closed_days": clock.closed_days(1960, 2100)}
            request = {"script": script, "clock": stored, **given}
            print(json.dumps(request, default=np.ndarray.tolist), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield evaluate


def assert_mirrored(node, clock, times, random):
    steps = random.choice([-3, 0, 1, 1, 2, 7, 60], len(times))
    script = "times.map((time, row) => laterTime(clock, time, steps[row]))"
    later = later_times(clock, time=times, steps=steps)
    assert node(script, clock, times=times, steps=steps) == later.tolist()
    absent = absent_rows(clock, series=np.zeros(len(times)), time=times)
    assert node("absentBefore(clock, times)", clock, times=times) == absent.tolist()
    spelt = [clock.spell(time) for time in times[:20]]
    assert node("times.map(time => spell(clock, time))", clock, times=times[:20]) == spelt
    assert (
        node("spelt.flatMap(text => parseAll(clock, [text]))", clock, spelt=spelt)
        == times[:20].tolist()
    )
    if clock.kind != "steps":
        local = clock.local(times)
        fields = pd.DataFrame(node("times.map(t => localFields(clock, t))", clock, times=times))
        assert fields.to_dict("list") == {
            "dayFraction": list((local - local.normalize()) / pd.Timedelta(days=1)),
            "minute": list(local.minute),
            "weekday": list(local.day_of_week),
            "day": list(local.day),
            "daysInMonth": list(local.days_in_month),
            "month": list(local.month),
            "dayOfYear": list(local.day_of_year),
            "daysSince1970": list(micros(local) // DAY),
        }


@pytest.mark.parametrize("name", CALENDARS)
def test_a_clock_that_was_read_from_a_file(node, read, name):
    table, random = read(frame(CALENDARS[name])), np.random.default_rng(0)
    rows = np.cumsum(
        random.choice([1, 1, 1, 2, 3, 12, 300], 400, p=[0.24] * 4 + [0.02, 0.015, 0.005])
    )
    assert_mirrored(node, table.clock, table.time[rows[rows < len(table.time)]], random)


def random_clock(random, kind):
    def pick(*choices):
        return choices[random.integers(len(choices))]

    days = sorted(random.choice(7, random.integers(1, 8), replace=False).tolist())
    shared = {"weekdays": days, "timezone": pick(*ZONES), "calendar": pick(None, "XJPX", "US")}
    roll, step = pick(None, "preceding", "following"), pick(SECOND // 4, MINUTE, HOUR, 2 * HOUR)
    opening = pick(-6, 0, 2) * HOUR
    runs = [(opening, opening + 8 * HOUR), (opening + 11 * HOUR, opening + 21 * HOUR)]
    months = pick(1, 3, 12)
    monthly = {"step": months * MONTH, "months": months}
    fields = [
        {"kind": "steps", "step": pick(1, 4), "only_orders": pick(None, True, False)},
        {"step": pick(step, DAY, WEEK)},
        {"kind": "sessions", "step": pick(step, DAY)},
        {
            "kind": "sessions",
            "step": step,
            "hours": [(day, *run) for day in days for run in runs],
            "session_zone": pick(*ZONES),
        },
        monthly,
        monthly | {"month_days": [pick(1, 15, 30, 31)], "roll": roll},
        {"step": 15 * DAY, "month_days": pick([1, 15], [15, 31]), "roll": roll},
        {"step": pick(1, 2) * WEEK, "due_weekday": pick(0, 4), "roll": roll},
    ][kind]
    return Clock(**({"kind": "continuous"} | shared | fields))


@pytest.mark.parametrize("seed", range(64))
def test_any_clock_at_times_on_and_off_its_timetable(node, seed):
    random = np.random.default_rng(seed)
    clock = random_clock(random, seed % 8)
    unit = 1 if clock.kind == "steps" else DAY if clock.dates_only else clock.step // 4
    longest = 9 if clock.kind == "steps" else 150 if clock.dates_only else 20 * DAY // unit
    gaps = np.exp(random.uniform(0, np.log(longest), 300)).astype(np.int64)
    start = 0 if clock.kind == "steps" else int(random.integers(-300, 20_000)) * DAY
    assert_mirrored(node, clock, start + np.cumsum(gaps) * unit, random)


def spelt(times, form):
    return list(times.strftime(form))


HALF_HOURS = dates("30min", "2023-10-26", "2023-11-07").tz_localize("UTC").tz_convert(NEW_YORK)
DAYS = dates("B", "2024-03-01", "2024-04-15")


@pytest.mark.parametrize("zone", [None, NEW_YORK, "Europe/London"])
@pytest.mark.parametrize(
    "texts",
    [
        spelt(HALF_HOURS, "%Y-%m-%d %H:%M:%S%z"),
        [time.isoformat() for time in HALF_HOURS],
        spelt(HALF_HOURS.tz_convert("UTC"), "%Y-%m-%dT%H:%M:%S.250Z"),
        spelt(dates("h", "2024-03-08", "2024-04-02"), "%Y-%m-%dT%H:%M"),
        (micros(HALF_HOURS) // SECOND).tolist(),
        (micros(HALF_HOURS) // 1000).tolist(),
        spelt(DAYS, "%Y-%m-%d"),
        spelt(DAYS, "%Y%m%d"),
        spelt(DAYS, "%Y-%m-%dT21:00:00Z"),
        spelt(dates("MS"), "%Y-%m"),
        [str(day) for day in DAYS.tz_localize("Asia/Tokyo")],
        [str(day) for day in DAYS.tz_localize("Asia/Tokyo").tz_convert("UTC")],
        [str(day) for day in DAYS.tz_localize("Europe/London").tz_convert("UTC")],
    ],
)
def test_times_are_read_as_the_reader_reads_them(node, read, texts, zone):
    table = read(frame(texts), timezone=zone)
    assert node("parseAll(clock, texts)", table.clock, texts=texts) == table.time.tolist()


def test_both_passes_of_a_repeated_hour_in_either_order(node):
    clock = Clock(kind="continuous", step=30 * MINUTE, timezone=NEW_YORK)
    times, texts = micros(HALF_HOURS).tolist(), spelt(HALF_HOURS, "%Y-%m-%d %H:%M")
    assert node("parseAll(clock, texts)", clock, texts=texts) == times
    assert node("parseAll(clock, texts)", clock, texts=texts[::-1]) == times[::-1]


def test_what_is_no_time_is_refused(node):
    clock, numbered = Clock(kind="continuous", step=DAY), Clock(kind="steps", step=1)
    for text in ["2023-02-29", "2024-13-01", "2024-01-01 25:00", "", "soon", "12.5"]:
        assert "is not a time" in node("parseAll(clock, ['1970-01-02', text])", clock, text=text)
    assert node("parseAll(clock, ['7', -2])", numbered) == [7, -2]
    assert "is not a whole number" in node("parseAll(clock, [1.5])", numbered)
