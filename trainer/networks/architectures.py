"""The built-in networks. Each maps [batch, row, input] to `shape.outputs` numbers."""

from typing import Any

import keras
import numpy as np
from keras import layers

from pastcast.config import models as settings
from pastcast.decoding import STATISTICS
from pastcast.errors import UserError
from pastcast.trainer.networks.shape import Shape

Tensor = Any


def stacked_lstm(shape: Shape, config: settings.StackedLstmConfig) -> keras.Model:
    return _recurrent_stack(layers.LSTM, shape, config)


def stateful_gru(shape: Shape, config: settings.StatefulGruConfig) -> keras.Model:
    return _recurrent_stack(layers.GRU, shape, config)


def _recurrent_stack(layer: Any, shape: Shape, config: settings.RecurrentConfig) -> keras.Model:
    rows = x = _input(shape)
    for depth, (units, rate) in enumerate(zip(config.units, config.rates, strict=True), 1):
        x = layer(
            units,
            return_sequences=shape.every_step or depth < len(config.units),
            stateful=shape.lanes is not None,
            kernel_regularizer=_l2(config.l2),
            recurrent_regularizer=_l2(config.l2),
            name=f"{layer.__name__.lower()}_{depth}",
        )(x)
        # A layer of its own: dropout inside the cell would leave the cuDNN path.
        x = layers.Dropout(rate, name=f"dropout_{depth}")(x)
    return keras.Model(rows, _head(shape, shape.outputs)(x))


def cnn_bilstm(shape: Shape, config: settings.CnnBilstmConfig) -> keras.Model:
    rows = x = _input(shape)
    for depth, filters in enumerate(config.filters, 1):
        x = layers.Conv1D(
            filters,
            config.kernel_size,
            padding="same",
            activation="relu",
            kernel_regularizer=_l2(config.l2_conv),
            name=f"conv_{depth}",
        )(x)
    for depth, units in enumerate(config.units, 1):
        lstm = layers.LSTM(
            units,
            return_sequences=depth < len(config.units),
            kernel_regularizer=_l2(config.l2_recurrent),
            recurrent_regularizer=_l2(config.l2_recurrent),
            name=f"lstm_{depth}",
        )
        x = layers.Bidirectional(lstm, name=f"bilstm_{depth}")(x)
    x = _dense(config.dense, "dense", l2=config.l2_dense)(x)
    return keras.Model(rows, _head(shape, shape.outputs)(x))


def transformer(shape: Shape, config: settings.TransformerConfig) -> keras.Model:
    """Causal attention over patches. Trained `every_step`, it gives an output for each patch."""
    window = shape.window or config.patch
    patch = min(config.patch, window)
    patches, spare = divmod(window, patch)
    rows = _input(shape)
    x = layers.Cropping1D((spare, 0), name="whole_patches")(rows)
    x = layers.Reshape((patches, patch * shape.features), name="patches")(x)
    x = layers.Dense(config.width, name="embedding")(x)
    # A causal convolution tells attention the order of the patches.
    order = layers.Conv1D(config.width, 3, padding="causal", activation="relu", name="order")(x)
    x = layers.Add(name="ordered")([x, order])
    for block in range(1, config.blocks + 1):
        normal = layers.LayerNormalization(name=f"attention_norm_{block}")(x)
        attended = layers.MultiHeadAttention(
            config.heads, max(config.width // config.heads, 1), name=f"attention_{block}"
        )(normal, normal, use_causal_mask=True)
        x = layers.Add(name=f"attended_{block}")([x, attended])
        mixed = layers.LayerNormalization(name=f"mix_norm_{block}")(x)
        mixed = _dense(2 * config.width, f"widen_{block}")(mixed)
        mixed = layers.Dropout(config.dropout, name=f"dropout_{block}")(mixed)
        mixed = layers.Dense(config.width, name=f"narrow_{block}")(mixed)
        x = layers.Add(name=f"mixed_{block}")([x, mixed])
    if not shape.every_step:
        x = _last_row(x, "last_patch")
    return keras.Model(rows, _head(shape, shape.outputs)(x))


def mlp(shape: Shape, config: settings.MlpConfig) -> keras.Model:
    """One residual network for all targets, on each one's own window and the origin's inputs."""
    if shape.features < shape.targets:
        raise UserError("An mlp needs as many inputs as targets. Add features, or change the kind.")
    if config.normalise and not shape.starts_with_targets:
        raise UserError("normalise is for forecasts of a level from the feature target. Remove it.")
    rows = _input(shape)
    x = layers.Permute((2, 1), name="by_input")(rows)
    x = layers.Cropping1D((0, shape.features - shape.targets), name="own_windows")(x)
    level = _window_mean(x, "level")
    if shape.starts_with_targets:
        x = layers.Subtract(name="centred")([x, level])
    if config.normalise:
        # For normal values, 2.5 times the mean of the positive part is the standard deviation.
        swing = layers.Rescaling(2.5, name="swing")(_window_mean(layers.ReLU()(x), "mean_above"))
        x = layers.LayerNormalization(center=False, scale=False, name="normalised")(x)
    x = layers.Dropout(config.input_dropout, name="input_dropout")(x)
    x = _with_context(x, rows, shape, config)
    width = config.units[0]
    x = layers.Dense(width, kernel_regularizer=_l2(config.l2), name="embedding")(x)
    for block, units in enumerate(config.units, 1):
        mixed = _dense(units, f"widen_{block}", l2=config.l2)(x)
        mixed = layers.Dropout(config.dropout, name=f"dropout_{block}")(mixed)
        mixed = layers.Dense(width, name=f"narrow_{block}")(mixed)
        x = layers.Add(name=f"mixed_{block}")([x, mixed])
    x = _head(shape, shape.horizon * STATISTICS)(x)
    if config.normalise:
        x = layers.Multiply(name="resized")([x, swing])
    if shape.starts_with_targets:
        x = layers.Add(name="restored")([x, level])
    x = layers.Reshape((shape.targets, shape.horizon, STATISTICS), name="by_target")(x)
    return keras.Model(rows, layers.Permute((2, 1, 3), name="by_step")(x))


def _with_context(x: Tensor, rows: Tensor, shape: Shape, config: settings.MlpConfig) -> Tensor:
    """Each target reads the origin's inputs in its own way, and so has its own daily shape."""
    origin = _last_row(rows, "origin")
    if config.normalise:  # the targets' levels would come back in here
        if shape.features == shape.targets:
            return x
        origin = layers.Reshape((shape.features, 1), name="origin_inputs")(origin)
        origin = layers.Cropping1D((shape.targets, 0), name="without_targets")(origin)
        origin = layers.Flatten(name="other_inputs")(origin)
    context = _dense(shape.targets * config.context, "context")(origin)
    context = layers.Reshape((shape.targets, config.context), name="context_for_each")(context)
    return layers.Concatenate(name="joined")([x, context])


def _window_mean(x: Tensor, name: str) -> Tensor:
    return layers.GlobalAveragePooling1D("channels_first", keepdims=True, name=name)(x)


def _input(shape: Shape) -> Tensor:
    return keras.Input((shape.window, shape.features), batch_size=shape.lanes, name="window")


def _last_row(x: Tensor, name: str) -> Tensor:
    return layers.Flatten(name=name)(layers.Cropping1D((x.shape[1] - 1, 0), name=f"{name}_row")(x))


def _l2(strength: float) -> Any:
    return keras.regularizers.L2(strength) if strength else None


def _dense(units: int, name: str, *, l2: float = 0.0) -> Any:
    return layers.Dense(units, activation="relu", kernel_regularizer=_l2(l2), name=name)


def _head(shape: Shape, units: int) -> Any:
    """Starts close to the best constant forecast, so that training only adds what it finds."""
    return layers.Dense(
        units,
        kernel_initializer=keras.initializers.VarianceScaling(0.01),
        bias_initializer=keras.initializers.Constant(np.resize(shape.prior, units).tolist()),
        name="output",
    )
