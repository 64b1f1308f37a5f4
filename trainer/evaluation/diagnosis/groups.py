"""A forecast's scores by period, series and target."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from pastcast.arrays import Array
from pastcast.clock import DAY, Clock
from pastcast.formats.manifest import Group
from pastcast.judge import totals_by_time
from pastcast.trainer import metrics
from pastcast.trainer.data.table import distinct_times, series_slices
from pastcast.trainer.evaluation.scores import correlation
from pastcast.trainer.task.outcomes import Outcomes

PERIODS = 4
FEWEST_TIMES, FEWEST_HORIZONS = 30, 5
FEWEST_SERIES = 30  # that make up for few times
FEWEST_MOVES = 0.2  # as a share of a group's outcomes


@dataclass(frozen=True)
class Entries:
    """What a group is scored from. All are [origin, step, target]."""

    time: Array
    series: Array
    weights: Array
    even_weights: Array  # put each series in units of its own no-change error
    actual: Array
    forecast: Array
    baseline: Array
    moved: Array
    # What a correlation is taken on.
    comparable_actual: Array
    comparable_forecast: Array

    def part(self, index: Any) -> "Entries":
        return Entries(**{name: values[index] for name, values in vars(self).items()})


def break_down(
    outcomes: Outcomes, *, forecast: Array, baseline: Array, clock: Clock, names: list[str]
) -> list[Group]:
    """Of two point forecasts [origin, step, target]. `names` are those of the series."""
    time = outcomes.time[:, 0]
    entries = Entries(
        time=np.broadcast_to(time[:, None, None], forecast.shape),
        series=np.broadcast_to(outcomes.series[:, None, None], forecast.shape),
        weights=outcomes.weights,
        even_weights=outcomes.point_weights,
        actual=outcomes.actual,
        forecast=forecast,
        baseline=baseline,
        moved=outcomes.actual != outcomes.last,
        comparable_actual=outcomes.comparable(outcomes.actual),
        comparable_forecast=outcomes.comparable(forecast),
    )
    series = [(names[outcomes.series[rows.start]], rows) for rows in series_slices(outcomes.series)]
    parts: dict[Literal["period", "instrument", "target"], list[tuple[str, Any]]] = {
        "period": list(periods(time, clock)),
        "instrument": list(series),
        "target": [(name, np.s_[..., k : k + 1]) for k, name in enumerate(outcomes.plan.targets)],
    }
    return [
        Group(by=by, name=name, **_figures(entries.part(index), outcomes))
        for by, named in parts.items()
        for name, index in named
        if entries.weights[index].any()
    ]


def periods(time: Array, clock: Clock) -> Iterator[tuple[str, Array]]:
    """Equal parts of the distinct times in `time` [origin], each as its name and a mask."""
    times = distinct_times(time)
    for part in np.array_split(times, min(PERIODS, len(times))):
        yield period_name(part, clock), (time >= part[0]) & (time <= part[-1])


def period_name(time: Array, clock: Clock) -> str:
    first, last = int(time.min()), int(time.max())
    if clock.kind == "steps":
        return f"steps {first} to {last}"
    by_date = clock.dates_only or last - first >= 3 * DAY
    stamps = clock.local(np.array([first, last]))
    if clock.months == 3:
        return " to ".join(dict.fromkeys(f"Q{stamp.quarter} {stamp.year}" for stamp in stamps))
    pattern = "%Y-%m-%d" if by_date else "%Y-%m-%d %H:%M:%S"
    if clock.months:
        pattern = "%Y" if clock.months >= 12 else "%b %Y"
    return " to ".join(dict.fromkeys(stamps.strftime(pattern)))


def enough_times(count: Any, overlap: int) -> Any:
    """Whether forecasts at so many times can be judged. Overlapping ones count for less."""
    return count >= max(FEWEST_TIMES, FEWEST_HORIZONS * overlap)


def _figures(group: Entries, outcomes: Outcomes) -> dict[str, Any]:
    def errors(weights: Array) -> tuple[float, float]:
        return (
            metrics.mae(actual=group.actual, forecast=group.forecast, weights=weights),
            metrics.mae(actual=group.actual, forecast=group.baseline, weights=weights),
        )

    (mae, baseline_mae), (evened, baseline_evened) = (
        errors(group.weights),
        errors(group.even_weights),
    )
    return {
        "count": np.count_nonzero(group.weights),
        "weight": group.weights.sum(),
        "mae": mae,
        "baseline_mae": baseline_mae,
        "skill": 1 - evened / baseline_evened if baseline_evened > 0 else None,
        "pearson": correlation(
            outcomes.plan,
            series=group.series[:, 0, 0],
            actual=group.comparable_actual,
            forecast=group.comparable_forecast,
            weights=group.weights,
        ),
        "caution": _caution(group, outcomes.overlap),
    }


def _effective_count(weights: Array) -> int:
    """Kish's: where a few hold most of the weight, there are only as many as those few."""
    return round(float(weights.sum() ** 2 / (weights**2).sum()))


def _caution(group: Entries, overlap: int) -> str | None:
    weights = group.weights.sum(axis=(1, 2))
    times, series = (
        _effective_count(totals_by_time(weights, time=x[:, 0, 0]))
        for x in (group.time, group.series)
    )
    if not enough_times(times, overlap) and series < FEWEST_SERIES:
        return "too small"
    if metrics.weighted_mean(group.moved, weights=group.weights) < FEWEST_MOVES:
        return "too flat"
    return None
