"""The training loss: the point forecast's error, plus the quantiles' pinball loss."""

from collections.abc import Callable
from typing import Any

import numpy as np
from keras import ops

from pastcast.config.schema import TrainConfig
from pastcast.forecasting.decoding import QUANTILES, STATISTICS


def keras_loss(train: TrainConfig) -> Callable[[Any, Any], Any]:
    """Takes `packed_outcomes`, and outputs of any shape that holds the statistics of each."""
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
