"""Layers that several kinds share. Importing this starts Keras."""

from typing import Any

import keras
import numpy as np
from keras import layers

from pastcast.trainer.models.networks.fitting.linear_path import LAYER
from pastcast.trainer.models.networks.shape import Shape

__all__ = ["dense", "head", "keras", "l2", "last_row", "layers", "window_input", "with_linear_path"]


def window_input(shape: Shape) -> Any:
    return keras.Input((shape.window, shape.features), batch_size=shape.lanes, name="window")


def last_row(x: Any, name: str) -> Any:
    return layers.Flatten(name=name)(layers.Cropping1D((x.shape[1] - 1, 0), name=f"{name}_row")(x))


def l2(strength: float) -> Any:
    return keras.regularizers.L2(strength) if strength else None


def dense(units: int, name: str, *, penalty: float = 0.0) -> Any:
    return layers.Dense(units, activation="relu", kernel_regularizer=l2(penalty), name=name)


def head(shape: Shape, units: int) -> Any:
    """Starts close to the best constant forecast, so that training only adds what it finds."""
    return layers.Dense(
        units,
        kernel_initializer=keras.initializers.VarianceScaling(0.01),
        bias_initializer=keras.initializers.Constant(np.resize(shape.prior, units).tolist()),
        name="output",
    )


def with_linear_path(model: Any, shape: Shape) -> Any:
    """Adds a line through the origin's inputs. A fit solves for it, and leaves it untrained."""
    line = layers.Dense(shape.outputs, kernel_initializer="zeros", trainable=False, name=LAYER)
    [rows], [outputs] = model.inputs, model.outputs
    origins = rows if shape.every_step else last_row(rows, f"{LAYER}_input")
    return keras.Model(rows, layers.Add(name=f"with_{LAYER}")([outputs, line(origins)]))
