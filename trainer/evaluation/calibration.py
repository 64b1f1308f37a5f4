"""How far a forecast may leave no-change, and conformal calibration of its bands."""

from dataclasses import dataclass

import numpy as np

from pastcast.arrays import Array
from pastcast.forecasting.decoding import BANDS, MEDIAN, QUANTILES
from pastcast.forecasting.forecaster import Forecaster
from pastcast.formats.history import History
from pastcast.formats.manifest import Periods
from pastcast.judge import margin_of_mean, totals_by_time
from pastcast.trainer.task.origins import evenly
from pastcast.trainer.task.outcomes import Outcomes

REFRESHES_PER_VALIDATION = 20
FEWEST_REMEMBERED = 250
CALIBRATED_STEPS = 8
WIDENING_LIMITS = (0.02, 50.0)
FULL_WIDTH = 0.5  # of the usual one: an edge that is as wide counts in full
INNER_STRETCH = 2.0  # at most, over that of the outer band
NEAR_A_LIMIT = 0.02  # as a share of the 90% band's width


def calibrated(forecaster: Forecaster, history: History, validation: Outcomes) -> Forecaster:
    if forecaster.description.frame.from_last_value:
        outputs, framing, _ = forecaster.outputs(history, validation.origins)
        scaled = framing.to_learn(validation.actual)
        shares = fit_shrinkage(validation, scaled=scaled, point=outputs[..., 0])
        forecaster = forecaster.calibrated(shrinkage=shares.tolist())
    widening = Conformity.of(forecaster, history, validation).widening()
    start = int(validation.origin_time.min())
    return forecaster.calibrated(times=[start], widening=[widening.tolist()])


def fit_shrinkage(outcomes: Outcomes, *, scaled: Array, point: Array) -> Array:
    """For each target, the share of a forecast change that the outcomes support.

    scaled (the outcomes) and point are [origin, step, target], in the model's units.
    """
    shares, shrinkage = np.linspace(0, 1, 21), np.zeros(point.shape[-1])
    for k in range(len(shrinkage)):
        weights = outcomes.lively_weights[..., k]
        losses = np.array(
            [(np.abs(scaled[..., k] - share * point[..., k]) * weights).sum(1) for share in shares]
        )
        best = losses.sum(axis=1).argmin()
        gain = totals_by_time(losses[0] - losses[best], time=outcomes.origin_time)
        margin = margin_of_mean(gain, outcomes.overlap)
        if best:
            # A gain at the edge of significance, or too short to test, earns half the best share.
            doubt = 1 if margin is None else margin / gain.mean()
            shrinkage[k] = shares[best] / (1 + doubt**4)
    return shrinkage


@dataclass(frozen=True)
class Conformity:
    """How far each edge of each band had to stretch to hold the outcome, oldest first."""

    known_at: Array  # [origin]
    # [origin, step, target, band, edge], for a few steps. It is below 0 on the side that the
    # outcome did not take, and NaN where it says nothing: the outcome is not scored, the series
    # stands still, or the edge lies on a limit, where it can never be crossed.
    scores: Array
    # The same shape: how far each edge lay from the median, in the model's units.
    widths: Array

    @classmethod
    def of(cls, forecaster: Forecaster, history: History, outcomes: Outcomes) -> "Conformity":
        steps = evenly(np.arange(outcomes.plan.horizon), CALIBRATED_STEPS)
        _, framing, limits = forecaster.outputs(history, outcomes.origins)
        framing = framing.at(steps)
        quantiles = np.asarray(forecaster.uncalibrated(history, outcomes.origins)[1])[:, steps]
        median = quantiles[..., MEDIAN, None]
        miss = framing.to_learn(outcomes.actual[:, steps])[..., None] - median
        values = framing.to_units(quantiles)
        margin = NEAR_A_LIMIT * (values[..., -1:] - values[..., :1])
        scores = np.sign(np.arange(len(QUANTILES)) - MEDIAN) * miss
        widths = np.abs(quantiles - median)
        scores /= np.maximum(widths, 1e-12)
        floor, ceiling = (x[:, steps % x.shape[1], :, None] for x in limits[:2])
        silent = (values <= floor + margin) | (values >= ceiling - margin)
        silent |= (outcomes.weights[:, steps] * ~outcomes.flat)[..., None] == 0
        scores[silent] = np.nan
        edges = (
            np.stack([x[..., :MEDIAN], x[..., :MEDIAN:-1]], axis=-1, dtype=np.float32)
            for x in (scores, widths)
        )
        return cls(outcomes.known_at, *edges)._in_order()

    def then(self, later: "Conformity") -> "Conformity":
        pairs = zip(vars(self).values(), vars(later).values(), strict=True)
        return Conformity(*map(np.concatenate, pairs))._in_order()

    def _in_order(self) -> "Conformity":
        return self._part(np.argsort(self.known_at, kind="stable"))

    def _part(self, origins: Array | slice) -> "Conformity":
        return Conformity(*(values[origins] for values in vars(self).values()))

    def latest(self, count: int, *, by: int) -> "Conformity":
        """The last so many that were known by a time."""
        end = np.searchsorted(self.known_at, by, side="right")
        return self._part(slice(max(end - count, 0), end))

    def widening(self) -> Array:
        """The stretch [target, band] at which each band holds its share of the outcomes."""
        widening = np.ones(self.scores.shape[2:4])
        for k, band in np.ndindex(widening.shape):
            scores, widths = self.scores[:, :, k, band], self.widths[:, :, k, band]
            speaks = np.isfinite(scores) & (widths > 0)
            if speaks.any():
                # Origins whose steps overlap miss together, and so count as fewer.
                origins = speaks.any(axis=(1, 2)).sum() / scores.shape[1]
                widening[k, band] = _stretch(scores[speaks], widths[speaks], BANDS[band], origins)
        # On counts an inner band may have next to no width, and must not overtake the outer one.
        return widening.clip(max=INNER_STRETCH * widening[:, :1].clip(1))


def _stretch(scores: Array, widths: Array, share: float, independent: float) -> float:
    """An edge with little width counts for little, as in the pinball loss. Any miss is many times
    that width, and says nothing about the other edges.
    """
    weights = np.minimum(widths / (FULL_WIDTH * np.average(widths, weights=widths**0.5)), 1)
    covered = 1 - 2 * np.average(scores > 1, weights=weights)
    # A miscoverage that chance explains is mostly left alone.
    evidence = (covered - share) ** 2 * independent * weights.mean() / (share * (1 - share))
    exact = np.quantile(scores, (1 + share) / 2, weights=weights, method="inverted_cdf")
    return float(np.clip(exact, *WIDENING_LIMITS) ** (evidence / (evidence + 2)))


def remembered(validation: Outcomes) -> int:
    """How many origins' scores a refreshed calibration rests on."""
    return max(len(validation.origins), FEWEST_REMEMBERED)


def refreshed(
    forecaster: Forecaster, scores: Conformity, *, periods: Periods, origin_times: Array, count: int
) -> Forecaster:
    """Through the test period and at its end, from the latest outcomes known at each origin."""
    interval = max((periods.test_start - periods.validation_start) // REFRESHES_PER_VALIDATION, 1)
    # Refreshes fall on fixed times, so that no later row can move one.
    start = periods.test_start - 1
    due = start + np.maximum(origin_times - start, 0) // interval * interval
    times = np.unique([*np.unique(due), scores.known_at[-1]]).tolist()
    widening = [scores.latest(count, by=time).widening().tolist() for time in times]
    return forecaster.calibrated(times=times, widening=widening)
