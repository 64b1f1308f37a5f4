"""Scores forecasts on the outcomes of one split."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pastcast import metrics
from pastcast.arrays import Array
from pastcast.formats.manifest import Direction, Evaluation, Scores, Split
from pastcast.judge import judge, totals_by_time
from pastcast.trainer.forecast import Forecast
from pastcast.trainer.problem import Problem
from pastcast.trainer.samples import evenly, reach

BASIS_POINTS = 10_000
LONGEST_DELAY, DELAY_SAMPLE, ECHOED_SHARE = 30, 20_000, 0.3


@dataclass(frozen=True)
class Assessment:
    """What is kept of a forecast until the baselines to beat are known."""

    figures: dict[str, Any]  # the fields of an Evaluation that need no baseline
    point_losses: Array  # [time], with each series in its own unit
    quantile_losses: Array | None  # [time]


class Outcomes:
    """What happened after each origin of a split. Arrays are [origin, step, target]."""

    def __init__(self, problem: Problem, split: Split) -> None:
        self.problem, self.origins = problem, problem.origins[split]
        self.actual, self.weights = problem.actual(self.origins), problem.weights(self.origins)
        self.last = problem.inputs.series.known[self.origins, None]
        self.instrument = problem.inputs.grid.instrument[self.origins]
        self.time = problem.inputs.grid.time[self.origins]

    def change(self, values: Array) -> Array:
        since = self.last if values.ndim == 3 else self.last[..., None]
        return self.problem.inputs.series.change(values, since=since)

    def comparable(self, values: Array) -> Array:
        """What a correlation is taken on."""
        return self.change(values) if self.problem.plan.correlates_changes else values

    @cached_property
    def point_weights(self) -> Array:
        """Weights that put each series in units of its own no-change error."""
        return self._evened(np.abs(self.actual - self.last), group=self.instrument)

    @cached_property
    def quantile_weights(self) -> Array:
        if not self.problem.plan.logarithmic:
            return self.point_weights
        # Log returns already compare across instruments.
        return self._evened(np.abs(self.change(self.actual)), group=np.zeros_like(self.instrument))

    def _evened(self, sizes: Array, *, group: Array) -> Array:
        unit = _group_means(sizes, weights=self.weights, group=group, groups=group.max() + 1)
        # A series that never moved has no such unit, so it borrows the largest.
        evened: Array = self.weights / np.where(unit > 0, unit, unit.max() or 1)[group, None]
        return evened

    @cached_property
    def naive_error(self) -> Array:
        """MASE's unit: the series' mean change between training rows; 0 where it has none."""
        problem, grid = self.problem, self.problem.inputs.grid
        rows, values = problem.origins["train"], problem.inputs.series.values
        sizes = np.nan_to_num(np.abs(values[rows + 1] - values[rows]))[:, None]
        unit = _group_means(
            sizes,
            weights=problem.row_weight[rows + 1, None],
            group=grid.instrument[rows],
            groups=len(grid.instruments),
        )
        return np.broadcast_to(unit[self.instrument, None], self.actual.shape)


def _group_means(values: Array, *, weights: Array, group: Array, groups: int) -> Array:
    """From [origin, step, target] to [group, target]."""
    totals = np.zeros((2, groups, values.shape[-1]))
    np.add.at(totals[0], group, (values * weights).sum(axis=1))
    np.add.at(totals[1], group, weights.sum(axis=1))
    means: Array = totals[0] / np.where(totals[1] > 0, totals[1], 1)
    return means


def assess(forecast: Forecast, outcomes: Outcomes) -> Assessment:
    plan, weights = outcomes.problem.plan, outcomes.weights
    errors = np.abs(forecast.point - outcomes.actual)
    pinball = quantile_losses = share_below = None
    if forecast.quantiles is not None:
        pinball = metrics.pinball_losses(
            actual=outcomes.change(outcomes.actual), quantiles=outcomes.change(forecast.quantiles)
        )
        quantile_losses = _by_time(pinball * outcomes.quantile_weights, outcomes)
        share_below = [
            metrics.weighted_mean(outcomes.actual <= quantile, weights=weights)
            for quantile in np.moveaxis(forecast.quantiles, -1, 0)
        ]
    by_target = {
        name: _scores(forecast, outcomes, pinball, targets=slice(k, k + 1))
        for k, name in enumerate(plan.targets)
        if weights[..., k].any()
    }
    together = _scores(forecast, outcomes, pinball, targets=slice(None))
    figures = together.model_dump() | {
        "by_target": by_target,
        "direction": _direction(forecast, outcomes),
        "share_below": share_below,
        "delayed_copy": _delay(forecast, outcomes),
        "mae_by_step": [
            metrics.weighted_mean(errors[:, step], weights=own) if own.any() else None
            for step, own in enumerate(weights.swapaxes(0, 1))
        ],
    }
    return Assessment(figures, _by_time(errors * outcomes.point_weights, outcomes), quantile_losses)


def evaluate(
    assessments: dict[str, Assessment],
    *,
    problem: Problem,
    point_baseline: str,
    interval_baseline: str | None,
) -> dict[str, Evaluation]:
    """Judges every model of one split against the baselines that validation chose."""
    evaluations = {}
    for name, own in assessments.items():
        skill = judge(
            losses=own.point_losses,
            baseline_losses=assessments[point_baseline].point_losses,
            horizon=reach(problem.plan),
            baseline=point_baseline,
        )
        quantile_skill = None
        to_beat = assessments[interval_baseline].quantile_losses if interval_baseline else None
        if interval_baseline and own.quantile_losses is not None and to_beat is not None:
            quantile_skill = judge(
                losses=own.quantile_losses,
                baseline_losses=to_beat,
                horizon=reach(problem.plan),
                baseline=interval_baseline,
            )
        evaluations[name] = Evaluation(**own.figures, skill=skill, quantile_skill=quantile_skill)
    return evaluations


def _by_time(losses: Array, outcomes: Outcomes) -> Array:
    return totals_by_time(losses.sum(axis=(1, 2)), time=outcomes.time)


def _scores(
    forecast: Forecast, outcomes: Outcomes, pinball: Array | None, *, targets: slice
) -> Scores:
    actual, point = outcomes.actual[..., targets], forecast.point[..., targets]
    weights, unit = outcomes.weights[..., targets], outcomes.naive_error[..., targets]
    figures = {
        name: metric(actual=actual, forecast=point, weights=weights)
        for name, metric in metrics.POINT_METRICS.items()
    } | {"count": np.count_nonzero(weights), "weight": weights.sum(), "mase": None, "pearson": None}
    if (has_unit := (unit > 0) & (weights > 0)).any():
        scaled = np.abs(point - actual)[has_unit] / unit[has_unit]
        figures["mase"] = metrics.weighted_mean(scaled, weights=weights[has_unit])
    if actual.shape[-1] == 1:
        figures["pearson"] = metrics.pearson(
            actual=outcomes.comparable(outcomes.actual)[..., targets],
            forecast=outcomes.comparable(forecast.point)[..., targets],
            weights=weights,
        )
    if forecast.quantiles is not None and pinball is not None:
        low, high = forecast.quantiles[:, :, targets, 0], forecast.quantiles[:, :, targets, -1]
        factor = BASIS_POINTS if outcomes.problem.plan.logarithmic else 1
        entries = {
            "pinball": factor * pinball[..., targets],
            "coverage": (low <= actual) & (actual <= high),
            "width": high - low,
        }
        figures |= {
            name: metrics.weighted_mean(own, weights=weights) for name, own in entries.items()
        }
    return Scores.model_validate(figures)


def _direction(forecast: Forecast, outcomes: Outcomes) -> Direction:
    scored = outcomes.weights > 0
    moved = np.sign(outcomes.actual - outcomes.last)[scored]
    called = np.sign(forecast.point - outcomes.last)[scored]
    both = moved * called != 0
    weights = outcomes.weights[scored][both]
    return Direction(
        hit_rate=metrics.weighted_mean((moved == called)[both], weights=weights)
        if both.any()
        else None,
        called=int(both.sum()),
        flat_outcomes=int((moved == 0).sum()),
        flat_forecasts=int((called == 0).sum()),
    )


def _delay(forecast: Forecast, outcomes: Outcomes) -> int | None:
    """How late the first step's forecast is, if its moves only echo the series' earlier ones."""
    plan, series = outcomes.problem.plan, outcomes.problem.inputs.series
    point, actual, weights = (
        forecast.point[:, 0],
        outcomes.actual[:, 0],
        outcomes.point_weights[:, 0],
    )
    later = evenly(np.flatnonzero(np.diff(outcomes.origins) == 1) + 1, DELAY_SAMPLE)
    if not weights[later].any():
        return None
    error = metrics.mae(actual=actual, forecast=point, weights=weights)
    if error < 0.98 * metrics.mae(actual=actual, forecast=outcomes.last[:, 0], weights=weights):
        return None
    rows, moves = outcomes.origins[later], point[later] - point[later - 1]
    echoes = np.zeros(min(plan.window, LONGEST_DELAY, len(later) // 10 + 1))
    for lag in range(len(echoes)):
        earlier = np.nan_to_num(series.known[rows - lag] - series.known[rows - lag - 1])
        echo = metrics.pearson(actual=earlier, forecast=moves, weights=weights[later] ** 2)
        echoes[lag] = max(echo or 0, 0)
    # A smoothed copy spreads its echo over many lags, so their shares are added up.
    if (echoes**2).sum() < ECHOED_SHARE + len(echoes) / len(later):
        return None
    return int(echoes.argmax()) + (plan.lookahead or 1)
