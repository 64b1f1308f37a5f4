"""Scores a table of forecasts on a table of outcomes. No model is needed."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pastcast import metrics
from pastcast.arrays import Array
from pastcast.formats.manifest import Direction, Evaluation, Scores
from pastcast.judge import judge, totals_by_time
from pastcast.trainer.forecaster import Forecast
from pastcast.trainer.task.origins import evenly
from pastcast.trainer.task.outcomes import Outcomes

BASIS_POINTS = 10_000
LONGEST_DELAY, DELAY_SAMPLE, ECHOED_SHARE = 30, 20_000, 0.3


@dataclass(frozen=True)
class Assessment:
    """What is kept of a forecast until the baselines to beat are known."""

    figures: dict[str, Any]  # the fields of an Evaluation that need no baseline
    point_losses: Array  # [time], with each series in its own unit
    quantile_losses: Array | None  # [time]
    overlap: int


def assess(forecast: Forecast, outcomes: Outcomes) -> Assessment:
    plan, weights = outcomes.plan, outcomes.weights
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
            metrics.weighted_mean(errors[:, step], weights=scored) if scored.any() else None
            for step, scored in enumerate(weights.swapaxes(0, 1))
        ],
    }
    point_losses = _by_time(errors * outcomes.point_weights, outcomes)
    return Assessment(figures, point_losses, quantile_losses, outcomes.overlap)


def evaluate(
    assessments: dict[str, Assessment],
    *,
    point_baseline: str,
    interval_baseline: str | None,
) -> dict[str, Evaluation]:
    """Judges every model of one split against the baselines that validation chose."""
    evaluations = {}
    for name, assessed in assessments.items():
        skill = judge(
            losses=assessed.point_losses,
            baseline_losses=assessments[point_baseline].point_losses,
            horizon=assessed.overlap,
            baseline=point_baseline,
        )
        quantile_skill = None
        to_beat = assessments[interval_baseline].quantile_losses if interval_baseline else None
        if interval_baseline and assessed.quantile_losses is not None and to_beat is not None:
            quantile_skill = judge(
                losses=assessed.quantile_losses,
                baseline_losses=to_beat,
                horizon=assessed.overlap,
                baseline=interval_baseline,
            )
        evaluations[name] = Evaluation(
            **assessed.figures, skill=skill, quantile_skill=quantile_skill
        )
    return evaluations


def _by_time(losses: Array, outcomes: Outcomes) -> Array:
    return totals_by_time(losses.sum(axis=(1, 2)), time=outcomes.origin_time)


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
        figures["pearson"] = metrics.pearson(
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
