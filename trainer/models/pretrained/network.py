"""The pretrained network's layers and its loss."""

from typing import Any

import keras
import numpy as np
from keras import layers, ops

from pastcast.forecasting.decoding import MEDIAN, QUANTILES
from pastcast.formats.network import Graph
from pastcast.trainer.models.pretrained.inputs import COVARIATES

WIDTH = 128
BLOCKS = 3
# New weights start at zero and have far to go, so their inputs are larger.
COVARIATE_GAIN, SHIFT_GAIN = 20.0, 100.0
_GAPS = len(QUANTILES) - 1


def step_network(widths: dict[str, int]) -> Any:
    """From one step's inputs, by port, to [batch, statistic]. widths: the values of each port."""
    ports = {port: keras.Input((width,), name=port) for port, width in widths.items()}
    forecasts, available, corrections = ports["forecasts"], ports["available"], ports["corrections"]
    squashed = layers.Activation("softsign", name="squashed")(
        ops.concatenate([forecasts, corrections], -1) * 0.3
    )
    seen = ops.concatenate([squashed * 4.0, ports["context"]], -1)
    hidden = layers.Dense(WIDTH, name="first")(seen)
    if COVARIATES in ports:
        taking_on = layers.Dense(
            WIDTH, use_bias=False, kernel_initializer="zeros", name="taking_on"
        )
        hidden = hidden + taking_on(ports[COVARIATES] * COVARIATE_GAIN)
    for block in range(BLOCKS):
        normal = layers.LayerNormalization(name=f"norm_{block}")(hidden)
        gate = layers.Dense(WIDTH, "silu", name=f"gate_{block}")(normal)
        gated = gate * layers.Dense(WIDTH, name=f"value_{block}")(normal)
        hidden = hidden + layers.Dense(WIDTH, name=f"back_{block}")(gated)
    hidden = layers.LayerNormalization(name="norm_last")(hidden)

    def head(name: str, units: int) -> Any:
        return layers.Dense(units, kernel_initializer="zeros", name=f"head_{name}")(hidden)

    weights = layers.Softmax(name="weighing")(
        head("forecasts", widths["forecasts"]) + (available - 1.0) * 30.0
    )
    shares = head("corrections", widths["corrections"]) * 0.05
    median = layers.Dot(axes=1, name="weighed")([weights, forecasts])
    median = median + layers.Dot(axes=1, name="corrected")([shares, corrections])
    median = median + head("offset", 1) * 0.2
    if COVARIATES in ports:  # the hidden layers have learnt to choose among forecasts, not to shift
        shifting = layers.Dense(1, use_bias=False, kernel_initializer="zeros", name="shifting")
        median = median + shifting(ports[COVARIATES] * SHIFT_GAIN)
    gaps = ops.softplus(head("gaps", _GAPS)) * ops.softplus(head("spread", 1))
    adding = layers.Dense(1 + len(QUANTILES), use_bias=False, trainable=False, name="adding")
    statistics = adding(ops.concatenate([median, gaps], -1))
    adding.set_weights([_adding_up()])
    return keras.Model(list(ports.values()), statistics, name="pretrained")


def _adding_up() -> Any:
    """[median and gaps, statistic]. The point forecast is the median."""
    gap, quantile = np.arange(_GAPS)[:, None], np.array([MEDIAN, *range(len(QUANTILES))])
    signs = 1.0 * (gap < quantile) - (gap < MEDIAN)
    return np.vstack([np.ones(len(quantile)), signs])


def pinball_loss(actual: Any, statistics: Any) -> Any:
    """For each sample. actual [batch, 1]"""
    levels = QUANTILES.astype(np.float32)
    miss = actual - statistics[:, 1:]
    return 2 * ops.mean(ops.maximum(levels * miss, (levels - 1) * miss), axis=-1)


def in_keras(shipped: Graph, *, covariates: int = 0) -> Any:
    """The shipped network, to be tuned. The weights for so many covariates start at zero."""
    widths = {port.node.name: port.shape[0] or 0 for port in shipped.inputs}
    network, arrays = (
        step_network(widths | ({COVARIATES: covariates} if covariates else {})),
        shipped.weights,
    )
    for weight in network.trainable_weights:
        if weight.path in arrays:
            weight.assign(arrays[weight.path].astype(np.float32))
    return network
