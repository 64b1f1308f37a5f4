"""What cannot be converted exactly is refused, with the layer's name and the reason."""

import keras
import numpy as np
import pytest
from keras import layers as L

from pastcast.conversion.graph import to_graph
from pastcast.errors import UserError
from pastcast.exporter.conversion.tfjs import write_tfjs
from tests.conversion.lab import chain, wired

NAMED = {"name": "culprit"}


class Doubled(L.Dense):
    def call(self, x):
        return 2 * super().call(x)


def relu(x):
    return x


def called_twice(x):
    layer = L.LSTM(2, stateful=True, **NAMED)
    return [layer(x), layer(x)]


@pytest.mark.parametrize(
    ("build", "reason"),
    [
        (lambda x: L.Lambda(lambda y: y, **NAMED)(x), "kind of layer"),
        (lambda x: Doubled(2, **NAMED)(x), "kind of layer"),
        (lambda x: chain((6, 2), L.Conv1DTranspose(2, 2, **NAMED))(x), "kind of layer"),
        (lambda x: L.Dense(2, relu, **NAMED)(x), "activation 'relu'"),
        (lambda x: L.Dense(2, L.PReLU(), **NAMED)(x), "a layer of its own"),
        (lambda x: L.Activation("sparsemax", **NAMED)(x), "activation 'sparsemax'"),
        (lambda x: L.LSTM(2, "gelu", **NAMED)(x), "activation must be one of"),
        (lambda x: L.Dense(2, dtype="mixed_float16", **NAMED)(x), "mixed_float16"),
        (lambda x: L.Dropout(0.5, **NAMED)(x, training=True), "'training'"),
        (lambda x: L.MultiHeadAttention(1, 2, use_gate=True, **NAMED)(x, x), "use_gate=True"),
        (
            lambda x: L.MultiHeadAttention(1, 2, **NAMED)(x, x, return_attention_scores=True),
            "'return_attention_scores'",
        ),
        (lambda x: L.Softmax(**NAMED)(L.Masking()(x)), "'mask'"),
        (lambda x: L.Maximum(**NAMED)([x, L.Masking()(x)]), "mask"),
        (lambda x: L.Softmax(0, **NAMED)(x), "across the batch"),
        (lambda x: L.Bidirectional(L.RNN(L.LSTMCell(2)), **NAMED)(x), "kind of layer"),
        (lambda x: L.TimeDistributed(Doubled(2), **NAMED)(x), "kind of layer"),
        (lambda x: L.Attention(score_mode="concat", **NAMED)([x, x]), "score_mode='concat'"),
        (called_twice, "called once"),
    ],
)
def test_the_layer_is_named(build, reason, tmp_path):
    x = keras.Input((6, 2), batch_size=1)
    with pytest.raises(UserError, match=f"'culprit'.*{reason}"):
        write_tfjs(to_graph(keras.Model(x, build(x))), tmp_path / "model")
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize(
    ("build", "reason"),
    [
        (keras.ops.sin, r"\(Sin\)"),
        (lambda x: x[:, ::2], "step"),
        (lambda x: x > 0, "Greater"),
        (lambda x: x - keras.ops.mean(x), "across the batch"),
        (lambda x: keras.ops.expand_dims(x, 0), "indexes the batch"),
    ],
)
def test_an_operation_is_named(build, reason):
    with pytest.raises(UserError, match=reason):
        to_graph(wired(build, (6, 2)))


def test_a_model_needs_a_known_graph():
    class Own(keras.Model):
        def call(self, x):
            return x

    for model in (Own(), keras.Sequential([L.Dense(1)])):
        with pytest.raises(UserError, match="Sequential or Functional"):
            to_graph(model)


def test_weights_that_are_nan():
    model = chain((2,), L.Dense(1, **NAMED))
    model.set_weights([np.full((2, 1), np.nan), np.zeros(1)])
    with pytest.raises(UserError, match="'culprit' has NaN"):
        to_graph(model)
