"""The record's charts, on which times are evenly spaced, and its dates."""

from datetime import datetime

from pastcast.clock import Clock
from pastcast.exporter.site import words
from pastcast.exporter.site.plot import Axis, Mark, Plot
from pastcast.formats.record import Promise, Summary, Trace, Track
from pastcast.wording import BASELINES


def dated(moment: str) -> str:
    """The day of a time of issue, which is in UTC."""
    stamp = datetime.fromisoformat(moment)
    return f"{stamp.day} {stamp:%b %Y}"


def baselines_of(record: Summary) -> str:
    """The baselines that its skill is measured against, each with what it is."""
    tracks = filter(None, (record.live, record.backfill))
    names = dict.fromkeys(x for track in tracks for x in track.skill.baseline.split(" or "))
    return " or ".join(f"{name} ({BASELINES.get(name, 'a baseline')})" for name in names)


def against_outcomes(trace: Trace, clock: Clock) -> Plot:
    plot = Plot(
        _times(trace.times, clock),
        Axis.covering([*trace.actual, *trace.low, *trace.high], trace.target),
        f"The forecasts of {trace.target} for {trace.instrument}, and what then happened",
    )
    edge = [*enumerate(trace.high), *reversed(list(enumerate(trace.low)))]
    path = "L".join(f"{plot.x.share(x):g} {100 - plot.y.share(y):.2f}" for x, y in edge)
    plot.marks.append(Mark("band", "model", f"M{path}Z"))
    plot.line(list(enumerate(trace.actual)), "ink", name="actual")
    plot.line(list(enumerate(trace.forecast)), "model", name="forecast")
    return plot


def running_skill(track: Track, promised: Promise, clock: Clock) -> Plot:
    shares = [point.skill for point in track.running]
    return _running(track, shares, promised.skill.value, clock, "Skill so far", reaching=0)


def running_coverage(track: Track, promised: Promise, clock: Clock) -> Plot:
    shares: list[float | None] = [point.coverage for point in track.running]
    title = "Outcomes inside the 90% band so far"
    return _running(track, shares, promised.coverage, clock, title, reaching=90)


def _running(
    track: Track,
    shares: list[float | None],
    promised: float | None,
    clock: Clock,
    title: str,
    *,
    reaching: float,
) -> Plot:
    points = [(n, 100 * share) for n, share in enumerate(shares) if share is not None]
    x = _times([point.time for point in track.running], clock)
    level = [] if promised is None else [(x.low, 100 * promised), (x.high, 100 * promised)]
    y = Axis.covering([reaching, *(value for _, value in [*points, *level])], title, suffix="%")
    plot = Plot(x, y, f"{title}, beside that of the test period")
    if level:
        plot.line(level, "rival", name="the test", dotted=False)
    if points:
        plot.line(points, "model", name="record")
    return plot


def _times(times: list[str], clock: Clock) -> Axis:
    last = len(times) - 1
    ticks = [(float(n), words.moment(clock, times[n])) for n in sorted({0, last})]
    return Axis("", -0.5, last + 0.5, ticks)
