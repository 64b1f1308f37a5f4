"""Scores a table of forecasts on a table of outcomes. No model is needed."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pastcast.arrays import Array
from pastcast.forecasting.forecaster import Forecast
from pastcast.formats.history import History
from pastcast.formats.manifest import NO_CHANGE, Direction, Evaluation, Plan, Scope, Scores, Skill
from pastcast.judge import has_blocks_enough, judge
from pastcast.trainer import metrics
from pastcast.trainer.task.origins import evenly
from pastcast.trainer.task.outcomes import Outcomes

BASIS_POINTS = 10_000
LONGEST_DELAY, DELAY_SAMPLE, ECHOED_SHARE = 30, 20_000, 0.3
COPIED_SWING = 0.4


@dataclass(frozen=True)
class Losses:
    """What two forecasts of the same outcomes are compared by.

    Each series counts in its own unit. They have a column each only where times are few.
    """

    point: Array  # [time, series or 1]
    quantile: Array | None
    mae: float  # pooled, as the tables show it
    overlap: int

    @classmethod
    def of(cls, forecast: Forecast, outcomes: Outcomes, pinball: Array | None = None) -> "Losses":
        errors = np.abs(forecast.point - outcomes.actual)
        pinball = _pinball(forecast, outcomes) if pinball is None else pinball
        return cls(
            _by_time(errors * outcomes.point_weights, outcomes),
            None if pinball is None else _by_time(pinball * outcomes.quantile_weights, outcomes),
            metrics.weighted_mean(errors, weights=outcomes.weights),
            outcomes.overlap,
        )

    def skill(self, other: "Losses", name: str, *, best_of: int = 1) -> Skill:
        return self._judge(
            losses=self.point, baseline_losses=other.point, baseline=name, best_of=best_of
        )

    def quantile_skill(self, other: "Losses", name: str, *, best_of: int = 1) -> Skill | None:
        if self.quantile is None or other.quantile is None:
            return None
        return self._judge(
            losses=self.quantile, baseline_losses=other.quantile, baseline=name, best_of=best_of
        )

    def _judge(self, **arguments: Any) -> Skill:
        return judge(horizon=self.overlap, **arguments)


@dataclass(frozen=True)
class Assessment:
    """What is kept of a forecast until the baselines to beat are known."""

    figures: dict[str, Any]  # the fields of an Evaluation that need no baseline
    losses: Losses

    @property
    def point_losses(self) -> Array:
        """[time]"""
        return np.asarray(self.losses.point.sum(axis=1))

    @property
    def quantile_losses(self) -> Array | None:
        return None if self.losses.quantile is None else self.losses.quantile.sum(axis=1)


def assess(forecast: Forecast, outcomes: Outcomes) -> Assessment:
    plan, weights = outcomes.plan, outcomes.weights
    errors = np.abs(forecast.point - outcomes.actual)
    pinball, share_below = _pinball(forecast, outcomes), None
    if forecast.quantiles is not None:
        share_below = [
            metrics.weighted_mean(outcomes.actual <= quantile, weights=weights)
            for quantile in np.moveaxis(forecast.quantiles, -1, 0)
        ]
    by_target = {
        name: _scores(forecast, outcomes, pinball, targets=slice(k, k + 1))
        for k, name in enumerate(plan.targets)
        if weights[..., k].any()
    }
    alone = by_target.get(plan.targets[0]) if len(plan.targets) == 1 else None
    together = alone or _scores(forecast, outcomes, pinball, targets=slice(None))
    figures = together.model_dump() | {
        "by_target": by_target,
        "direction": _direction(forecast, outcomes),
        "share_below": share_below,
        "delayed_copy": _delay(forecast, outcomes),
        "mae_by_step": [
            metrics.weighted_mean(errors[:, step], weights=scored) if scored.any() else None
            for step, scored in enumerate(weights.swapaxes(0, 1))
        ],
    }
    return Assessment(figures, Losses.of(forecast, outcomes, pinball))


def evaluate(
    assessments: dict[str, Assessment],
    *,
    point_baseline: str,
    interval_baseline: str | None,
    baselines: Collection[str] = (),
) -> dict[str, Evaluation]:
    """Judges every model of one split against the baselines that validation chose.

    Where `baselines` names them all, the other models meet the best of this split too.
    """
    losses = {name: assessed.losses for name, assessed in assessments.items()}
    return {
        name: judged(
            assessed,
            losses,
            point_baseline=point_baseline,
            interval_baseline=interval_baseline,
            baselines=() if name in baselines else [x for x in baselines if x in losses],
        )
        for name, assessed in assessments.items()
    }


def judged(
    assessed: Assessment,
    others: Mapping[str, Losses],
    *,
    point_baseline: str,
    interval_baseline: str | None,
    baselines: Collection[str],
) -> Evaluation:
    """`others` are the losses of the baselines on the same outcomes."""
    # By baseline, among how many it was the best. Those chosen beforehand were not picked.
    mine, points, bands = assessed.losses, {point_baseline: 1}, {interval_baseline: 1}
    if baselines:
        points = {NO_CHANGE: 1} | points
        points.setdefault(min(baselines, key=lambda x: others[x].point.sum()), len(baselines))
        points.setdefault(min(baselines, key=lambda x: others[x].mae), len(baselines))
        pinball = {x: y.sum() for x in baselines if (y := others[x].quantile) is not None}
        bands.setdefault(min(pinball, key=pinball.__getitem__, default=None), len(pinball))
    skills = {name: mine.skill(others[name], name, best_of=count) for name, count in points.items()}
    band_skills = {
        name: skill
        for name, count in bands.items()
        if name and (skill := mine.quantile_skill(others[name], name, best_of=count))
    }
    return Evaluation(
        **assessed.figures,
        skill=skills[point_baseline],
        quantile_skill=band_skills.get(interval_baseline or ""),
        against=skills if baselines else {},
        quantiles_against=band_skills if baselines else {},
    )


def scope_of(history: History, origins: Array, weights: Array, *, plan: Plan, start: int) -> Scope:
    """Of forecasts with these weights [origin, step, target], in a period from `start` on."""
    rows = np.unique((origins[:, None] + plan.timing.leads)[weights.any(axis=2)])
    scored = set(history.series[rows].tolist())
    return Scope(
        first=history.time[rows].min(),
        last=history.time[rows].max(),
        origins=len(origins),
        rows=len(rows),
        rows_in_period=np.count_nonzero(history.observed.any(axis=1) & (history.time >= start)),
        unscored=[name for number, name in enumerate(history.names) if number not in scored],
    )


def correlation(
    plan: Plan, *, actual: Array, forecast: Array, weights: Array, series: Array
) -> float | None:
    """Of what `Outcomes.comparable` gives, as [origin, step, target]. series [origin]"""
    are_levels = not plan.correlates_changes and not plan.lookahead
    if are_levels or actual.shape[-1] > 1:
        actual, forecast = metrics.within_series(
            actual=actual, forecast=forecast, weights=weights, series=series * are_levels
        )
    return metrics.pearson(actual=actual, forecast=forecast, weights=weights)


def _pinball(forecast: Forecast, outcomes: Outcomes) -> Array | None:
    if forecast.quantiles is None:
        return None
    return metrics.pinball_losses(
        actual=outcomes.change(outcomes.actual), quantiles=outcomes.change(forecast.quantiles)
    )


def _by_time(losses: Array, outcomes: Outcomes) -> Array:
    times, moment = np.unique(outcomes.origin_time, return_inverse=True)
    column = outcomes.series * (not has_blocks_enough(len(times), outcomes.overlap))
    width = int(column.max()) + 1
    totals = np.bincount(moment * width + column, losses.sum(axis=(1, 2)), len(times) * width)
    return totals.reshape(-1, width)


def _scores(
    forecast: Forecast, outcomes: Outcomes, pinball: Array | None, *, targets: slice
) -> Scores:
    actual, point = outcomes.actual[..., targets], forecast.point[..., targets]
    weights = outcomes.weights[..., targets]
    unit = np.broadcast_to(outcomes.naive_error[..., targets], weights.shape)
    figures = {
        name: metric(actual=actual, forecast=point, weights=weights)
        for name, metric in metrics.POINT_METRICS.items()
    } | {"count": np.count_nonzero(weights), "weight": weights.sum(), "mase": None, "pearson": None}
    if (has_unit := (unit > 0) & (weights > 0)).any():
        scaled = np.abs(point - actual)[has_unit] / unit[has_unit]
        figures["mase"] = metrics.weighted_mean(scaled, weights=weights[has_unit])
    if actual.shape[-1] == 1:
        figures["pearson"] = correlation(
            outcomes.plan,
            series=outcomes.series,
            actual=outcomes.comparable(outcomes.actual)[..., targets],
            forecast=outcomes.comparable(forecast.point)[..., targets],
            weights=weights,
        )
    if forecast.quantiles is not None and pinball is not None:
        low, high = forecast.quantiles[:, :, targets, 0], forecast.quantiles[:, :, targets, -1]
        factor = BASIS_POINTS if outcomes.plan.logarithmic else 1
        entries = {
            "pinball": factor * pinball[..., targets],
            "coverage": (low <= actual) & (actual <= high),
            "width": high - low,
        }
        figures |= {
            name: metrics.weighted_mean(values, weights=weights) for name, values in entries.items()
        }
    return Scores.model_validate(figures)


def _direction(forecast: Forecast, outcomes: Outcomes) -> Direction:
    scored = outcomes.weights > 0
    moved = np.sign(outcomes.actual - outcomes.last)[scored]
    called = np.sign(forecast.point - outcomes.last)[scored]
    both = moved * called != 0
    weights = outcomes.weights[scored][both]

    def share(entries: Array) -> float | None:
        return metrics.weighted_mean(entries[both], weights=weights) if both.any() else None

    return Direction(
        hit_rate=share(moved == called),
        share_up=share(moved > 0),
        called=int(both.sum()),
        flat_outcomes=int((moved == 0).sum()),
        flat_forecasts=int((called == 0).sum()),
    )


def _delay(forecast: Forecast, outcomes: Outcomes) -> int | None:
    """How late the first step's forecast is, if its moves only echo the series' earlier ones."""
    plan, last = outcomes.plan, outcomes.last[:, 0]
    point, actual, weights = (
        forecast.point[:, 0],
        outcomes.actual[:, 0],
        outcomes.point_weights[:, 0],
    )
    later = evenly(np.flatnonzero(np.diff(outcomes.origins) == 1) + 1, DELAY_SAMPLE)
    if not weights[later].any():
        return None
    error = metrics.mae(actual=actual, forecast=point, weights=weights)
    if error < 0.98 * metrics.mae(actual=actual, forecast=last, weights=weights):
        return None
    levels = metrics.within_series(
        actual=last[:, None],
        forecast=point[:, None],
        weights=weights[:, None],
        series=outcomes.series,
    )
    series_swing, forecast_swing = ((np.abs(x[:, 0]) * weights).sum() for x in levels)
    if forecast_swing < COPIED_SWING * series_swing:  # a flat line copies nothing
        return None
    moves = point[later] - point[later - 1]
    echoes = np.zeros(min(plan.window, LONGEST_DELAY, len(later) // 10 + 1))
    for lag in range(len(echoes)):
        then, before = (np.maximum(later - back, 0) for back in (lag, lag + 1))
        unbroken = outcomes.origins[later] - outcomes.origins[before] == lag + 1
        earlier = (last[then] - last[before]) * unbroken[:, None]
        echo = metrics.pearson(actual=earlier, forecast=moves, weights=weights[later] ** 2)
        echoes[lag] = max(echo or 0, 0)
    # A smoothed copy spreads its echo over many lags, so their shares are added up.
    if (echoes**2).sum() < ECHOED_SHARE + len(echoes) / len(later):
        return None
    return int(echoes.argmax()) + int(plan.timing.distances[0])
