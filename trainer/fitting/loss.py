"""The training loss: the point forecast's error, plus the quantiles' pinball loss."""

from collections.abc import Callable
from typing import Any

import numpy as np
from keras import ops

from pastcast import metrics
from pastcast.arrays import Array
from pastcast.config.schema import TrainConfig
from pastcast.decoding import QUANTILES, STATISTICS
from pastcast.trainer.problem import Problem


def keras_loss(train: TrainConfig) -> Callable[[Any, Any], Any]:
    """Takes `packed_labels`, and outputs of any shape that holds the statistics of each."""
    # The point forecast is the first statistic. Its absolute error is twice a median's pinball.
    levels = np.array([0.5, *QUANTILES], np.float32)
    shares = np.full(STATISTICS, train.quantile_weight / len(QUANTILES), np.float32)
    shares[0] = 2 * (train.loss == "mae")

    def loss(packed: Any, outputs: Any) -> Any:
        packed = ops.reshape(packed, (-1, 2))
        miss = packed[:, :1] - ops.reshape(outputs, (-1, STATISTICS))
        entries = ops.matmul(miss, (levels * shares)[:, None]) + ops.matmul(
            ops.relu(-miss), shares[:, None]
        )
        if train.loss == "mse":
            entries += ops.square(miss[:, :1])
        return ops.sum(entries * packed[:, 1:]) / ops.maximum(ops.sum(packed[:, 1]), 1e-30)

    return loss


def packed_labels(problem: Problem, *, rows: Array, counted: Array) -> Array:
    """Each label beside its weight, as [batch, entry, 2]. rows and counted are [batch, row]."""
    origins = np.where(counted, rows, problem.origins["train"][0]).reshape(-1)
    weights = problem.weights(origins) * counted.reshape(-1, 1, 1)
    packed = np.stack([problem.labels(origins), weights], axis=-1, dtype=np.float32)
    return packed.reshape(len(rows), -1, 2)


def loss_of(outputs: Array, *, problem: Problem, origins: Array, train: TrainConfig) -> float:
    """The same loss, with no penalty, for outputs [origin, step, target, statistic]."""
    labels, weights = problem.labels(origins), problem.weights(origins)
    point = metrics.POINT_METRICS[train.loss](
        actual=labels, forecast=outputs[..., 0], weights=weights
    )
    pinball = metrics.pinball_losses(actual=labels, quantiles=outputs[..., 1:])
    return (point or 0.0) + train.quantile_weight * metrics.weighted_mean(pinball, weights=weights)


def criterion_of(outputs: Array, *, problem: Problem, origins: Array, train: TrainConfig) -> float:
    """What checkpoints are ranked by. Lower is better."""
    if train.select == "loss":
        return loss_of(outputs, problem=problem, origins=origins, train=train)
    labels, weights, point = problem.labels(origins), problem.weights(origins), outputs[..., 0]
    if train.select == "mse":
        return metrics.mse(actual=labels, forecast=point, weights=weights)
    inputs = problem.inputs
    labels, point = problem.actual(origins), inputs.to_units(point, origins=origins)
    if problem.plan.correlates_changes:
        last = inputs.series.known[origins, None]
        labels, point = (inputs.series.change(own, since=last) for own in (labels, point))
    each = [
        metrics.pearson(actual=labels[..., k], forecast=point[..., k], weights=weights[..., k])
        for k in range(labels.shape[-1])
    ]
    # An undefined correlation ranks last.
    return -float(np.mean([-1 if own is None else own for own in each]))
