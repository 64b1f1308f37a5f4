"""A network that mixes a window with known and static covariates, on many rows at once."""

import keras
import numpy as np
from keras import layers as L

from tests.conversion.lab import randomised

SHAPES = {"past": (16, 3), "known": (20, 2), "static": (5,), "level": (1,)}


def covariate_network():
    inputs = {name: keras.Input(shape, name=name) for name, shape in SHAPES.items()}
    patches = L.LayerNormalization()(L.Dense(6, "gelu")(L.Reshape((4, 12))(inputs["past"])))
    static = L.LayerNormalization()(L.Dense(6, "softplus")(inputs["static"]))
    patches = L.Multiply()([patches, L.Dense(6, "sigmoid")(static)])
    ahead = L.Concatenate()([L.Cropping1D((16, 0))(inputs["known"]), L.RepeatVector(4)(static)])
    weights = L.Activation("sigmoid")(L.Dot(axes=2)([L.Dense(6)(ahead), patches]))
    mixed = L.Add()([L.Dot(axes=(2, 1))([weights, patches]), patches, static])
    flat = L.Concatenate()([L.Flatten()(mixed), L.Dot(axes=(2, 1))([mixed, static])])
    spread = L.Multiply()(
        [L.Dense(4, "exponential")(L.LayerNormalization()(flat)), inputs["level"]]
    )
    return keras.Model(inputs, [L.Reshape((4, 1, 7))(L.Dense(28)(flat)), spread])


def test_a_batch_of_named_inputs_matches_keras_on_every_path(lab):
    model, random = randomised(covariate_network()), np.random.default_rng(0)
    inputs = [random.normal(size=(257, *x.shape[1:])).astype("float32") for x in model.inputs]
    gaps = lab.gaps(model, inputs, paths=("relaxed", "simd", "plain"))
    assert max(gaps.values()) < 1e-5, gaps
    names = lab.page("plain").evaluate(
        "async (url) => (await load(url)).inputNames", lab.write(model)
    )
    assert names == [x.name for x in model.inputs] == sorted(SHAPES)
