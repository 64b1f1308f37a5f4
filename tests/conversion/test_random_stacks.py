"""Seeded random stacks of the supported layers give Keras's numbers."""

import random

import keras
import pytest
from keras import layers as L

from pastcast.exporter.conversion.onnx_writer import write_onnx
from tests.conversion.lab import randomised
from tests.conversion.zoo import ACTIVATIONS

pytestmark = pytest.mark.filterwarnings("ignore:Layer .* was passed an input with a mask")


def recurrent(pick, *, sequences=True):
    settings = {"units": pick.randint(1, 19), "return_sequences": sequences}
    settings["use_bias"] = pick.random() < 0.8
    kind = pick.choice([L.LSTM, L.GRU, L.SimpleRNN])
    if kind is L.GRU:
        settings["reset_after"] = pick.random() < 0.7
    if pick.random() < 0.3:
        return L.Bidirectional(kind(**settings), pick.choice(["concat", "sum", "mul", "ave"]))
    return kind(**settings, go_backwards=pick.random() < 0.2)


def convolution(pick, x):
    stride, dilation = pick.choice([(1, 1), (2, 1), (3, 1), (1, 2), (1, 3)])
    taps = pick.randint(1, 4)
    fits = x.shape[1] > dilation * (taps - 1)
    padding = pick.choice(["same", "causal", "valid"][: 2 + fits])
    return L.Conv1D(pick.randint(1, 19), taps, stride, padding, dilation_rate=dilation)(x)


def attention(pick, x):
    layer = L.MultiHeadAttention(
        pick.randint(1, 3), pick.randint(1, 5), dropout=pick.choice([0, 0.1])
    )
    return L.Add()([x, layer(x, x, use_causal_mask=pick.random() < 0.5)])


def branch(pick, x):
    merge = pick.choice([L.Add, L.Subtract, L.Multiply, L.Average, L.Concatenate])
    return merge()([x, L.Dense(x.shape[-1], "tanh")(x)])


def nested(pick, x):
    inner = keras.Input(x.shape[1:])
    return keras.Model(inner, pick.choice(BLOCKS)(pick, L.Dense(3)(inner)))(x)


def pool(pick, x):
    kind = pick.choice([L.MaxPooling1D, L.AveragePooling1D])
    return kind(pick.randint(1, 3), pick.randint(1, 2), "same")(x)


BLOCKS = [
    *(convolution, attention, branch, nested, pool),
    *[lambda pick, x: recurrent(pick)(x)] * 2,
    lambda pick, x: L.Dense(pick.randint(1, 33), pick.choice(ACTIVATIONS.split()))(x),
    lambda pick, x: L.TimeDistributed(L.Dense(pick.randint(1, 9)))(x),
    lambda pick, x: pick.choice([L.LayerNormalization, L.BatchNormalization, L.PReLU])()(x),
    lambda pick, x: L.Dropout(0.3)(x),
]
HEADS = [
    lambda pick, x: recurrent(pick, sequences=False)(x),
    lambda pick, x: pick.choice([L.GlobalAveragePooling1D, L.GlobalMaxPooling1D, L.Flatten])()(x),
    lambda pick, x: x,
]


def random_stack(seed):
    pick = random.Random(seed)
    steps = pick.randint(5, 11)
    if pick.random() < 0.25:
        start = keras.Input((steps,), dtype="int32")
        x = L.Embedding(11, pick.randint(1, 6), mask_zero=pick.random() < 0.7)(start)
    else:
        start = keras.Input((steps, pick.randint(1, 7)))
        x = L.Masking()(start) if pick.random() < 0.4 else start
    for block in [*pick.choices(BLOCKS, k=pick.randint(1, 4)), pick.choice(HEADS)]:
        x = block(pick, x)
    return randomised(keras.Model(start, x), seed)


@pytest.mark.parametrize("seed", range(30))
def test_a_random_stack_matches_keras(seed, lab, tmp_path):
    model = random_stack(seed)
    gaps = lab.gaps(model, paths=("relaxed", "simd", "plain"))
    assert max(gaps.values()) < 1e-4, gaps
    assert write_onnx(model, tmp_path / "model.onnx") < 1e-4
