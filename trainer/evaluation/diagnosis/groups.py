"""A forecast's scores by period, series and target."""

from collections.abc import Iterator
from typing import Any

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


def break_down(
    outcomes: Outcomes, *, forecast: Array, baseline: Array, clock: Clock, names: list[str]
) -> list[Group]:
    """Of two point forecasts [origin, step, target]. `names` are those of the series."""
    comparable = outcomes.comparable(outcomes.actual), outcomes.comparable(forecast)

    def group(by: str, name: str, origins: Array | slice, targets: slice) -> Group:
        index = origins, slice(None), targets
        actual, weights = outcomes.actual[index], outcomes.weights[index]
        (mae, evened), (baseline_mae, baseline_evened) = (
            [
                metrics.mae(actual=actual, forecast=point[index], weights=each)
                for each in (weights, outcomes.point_weights[index])
            ]
            for point in (forecast, baseline)
        )
        return Group(
            by=by,
            name=name,
            count=np.count_nonzero(weights),
            weight=weights.sum(),
            mae=mae,
            baseline_mae=baseline_mae,
            skill=1 - evened / baseline_evened if baseline_evened > 0 else None,
            pearson=correlation(
                outcomes.plan,
                series=outcomes.series[origins],
                actual=comparable[0][index],
                forecast=comparable[1][index],
                weights=weights,
            ),
            caution=_caution(outcomes, origins, weights, moved=actual != outcomes.last[index]),
        )

    every = slice(None)
    parts: list[tuple[str, str, Array | slice, slice]] = [
        *(("period", name, rows, every) for name, rows in periods(outcomes.time[:, 0], clock)),
        *(
            ("instrument", names[outcomes.series[rows.start]], rows, every)
            for rows in series_slices(outcomes.series)
        ),
        *(("target", x, every, slice(k, k + 1)) for k, x in enumerate(outcomes.plan.targets)),
    ]
    return [group(*part) for part in parts if outcomes.weights[part[2], :, part[3]].any()]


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


def _effective_count(weights: Array) -> int:
    """Kish's: where a few hold most of the weight, there are only as many as those few."""
    return round(float(weights.sum() ** 2 / (weights**2).sum()))


def _caution(
    outcomes: Outcomes, origins: Array | slice, weights: Array, *, moved: Array
) -> str | None:
    times, series = (
        _effective_count(totals_by_time(weights.sum(axis=(1, 2)), time=keys[origins]))
        for keys in (outcomes.time[:, 0], outcomes.series)
    )
    if not enough_times(times, outcomes.overlap) and series < FEWEST_SERIES:
        return "too small"
    return "too flat" if metrics.weighted_mean(moved, weights=weights) < FEWEST_MOVES else None
