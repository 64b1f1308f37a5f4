"""What a fit aims at, in NumPy: the outcomes as a batch holds them, and the scores of outputs."""

import numpy as np

from pastcast.arrays import Array
from pastcast.config.schema import TrainConfig
from pastcast.trainer import metrics
from pastcast.trainer.features.dataset import Examples


def packed_outcomes(examples: Examples, *, rows: Array, counted: Array) -> Array:
    """Each outcome beside its weight, as [..., entry, 2]. rows and counted are [..., row]."""
    origins = np.where(counted, rows, examples.task.origins["train"][0]).reshape(-1)
    weights = examples.weights(origins) * counted.reshape(-1, 1, 1)
    packed = np.stack([examples.outcomes(origins), weights], axis=-1, dtype=np.float32)
    return packed.reshape(*rows.shape[:-1], -1, 2)


def loss_of(outputs: Array, *, examples: Examples, origins: Array, train: TrainConfig) -> float:
    """The same loss, with no penalty, for outputs [origin, step, target, statistic]."""
    outcomes, weights = examples.outcomes(origins), examples.weights(origins)
    point = metrics.POINT_METRICS[train.loss](
        actual=outcomes, forecast=outputs[..., 0], weights=weights
    )
    pinball = metrics.pinball_losses(actual=outcomes, quantiles=outputs[..., 1:])
    return (point or 0.0) + train.quantile_weight * metrics.weighted_mean(pinball, weights=weights)


def criterion_of(
    outputs: Array, *, examples: Examples, origins: Array, train: TrainConfig
) -> float:
    """What checkpoints are ranked by. Lower is better."""
    if train.select == "loss":
        return loss_of(outputs, examples=examples, origins=origins, train=train)
    weights, point = examples.weights(origins), outputs[..., 0]
    if train.select == "mse":
        return metrics.mse(actual=examples.outcomes(origins), forecast=point, weights=weights)
    outcomes = examples.task.actuals.after(origins)
    actual = outcomes.comparable(outcomes.actual)
    point = outcomes.comparable(examples.feed.framing(origins).to_units(point))
    each = [
        metrics.pearson(actual=actual[..., k], forecast=point[..., k], weights=weights[..., k])
        for k in range(actual.shape[-1])
    ]
    # An undefined correlation ranks last.
    return -float(np.mean([-1 if correlation is None else correlation for correlation in each]))
