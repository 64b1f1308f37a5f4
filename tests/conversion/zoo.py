"""Small models that between them use every supported layer, and each setting that matters."""

import keras
import numpy as np
from keras import layers as L
from keras import ops

from tests.conversion.lab import chain, wired

ROWS = (12, 3)
ACTIVATIONS = """celu elu exponential gelu hard_sigmoid hard_silu hard_tanh leaky_relu linear
    log_sigmoid log_softmax mish relu relu6 selu sigmoid silu softmax softplus softsign tanh"""
SEQUENCE = {"return_sequences": True}


def side_by_side(*layers, shape=ROWS, after=lambda x: x):
    """One output for each layer, so that none can hide another's mistake."""
    return wired(lambda x: keras.tree.flatten([layer(after(x)) for layer in layers]), shape)


def masked(*layers):
    x = keras.Input(ROWS)
    rows = L.Masking(-1.0)(x)
    return keras.Model(x, keras.tree.flatten([layer(rows) for layer in layers]))


def amplified(x):
    return L.Rescaling(4)(x)


def encoder_decoder(source, target, *, kind=L.LSTM):
    _, *state = kind(5, return_state=True)(source)
    return kind(5, return_state=True, **SEQUENCE)(target, initial_state=state)


def transformer_block(x, **settings):
    attended = L.MultiHeadAttention(2, 3, **settings)(x, x, use_causal_mask=True)
    x = L.LayerNormalization()(L.Add()([x, attended]))
    return L.Add()([x, L.Dense(x.shape[-1], "gelu")(x)])


def shared_and_nested(first, second):
    inner = chain(ROWS, L.Conv1D(4, 2), wired(lambda x: L.Add()([x, L.Dense(4)(x)]), (11, 4)))
    return {"b": inner(first), "a": L.Subtract()([inner(second), inner(first)])}


def repeated_inputs(x):
    y = L.Dense(3)(x)
    return [L.Add()([L.Multiply()([y, y]), y]), y, L.Dropout(0.5)(y), L.Identity()(x)]


def masks_through_merges(first, second, plain):
    first, second = L.Masking()(first), L.Masking(-1.0)(second)
    merged = [
        L.Add()([first, second]),
        L.Multiply()([first, second]),
        L.Multiply()([first, plain]),
        L.Concatenate()([first, second]),
        L.Concatenate(axis=1)([first, second]),
        L.Concatenate()([first, plain]),
        L.Average()([first, plain]),
    ]
    return merged + [L.SimpleRNN(2, **SEQUENCE)(x) for x in merged]


def named_inputs():
    inputs = {
        "words": keras.Input((6,), dtype="int32", name="w"),
        "día": keras.Input((2,), name="é d"),
    }
    words = L.GlobalAveragePooling1D()(L.Embedding(9, 2)(inputs["words"]))
    return keras.Model(inputs, L.Subtract()([words, inputs["día"]]))


STOCK = {
    "activations": lambda: side_by_side(
        *(L.Activation(name) for name in ACTIVATIONS.split() if name != "exponential"),
        after=amplified,
    ),
    "activation layers": lambda: side_by_side(
        *(L.ReLU(), L.ReLU(2), L.ReLU(negative_slope=0.1), L.ReLU(3, threshold=1)),
        *(L.LeakyReLU(), L.ELU(), L.ELU(0.4), L.PReLU(), L.PReLU(shared_axes=[1])),
        *(L.Softmax(), L.Softmax(1), L.Softmax([1, 2]), L.Dense(2, L.LeakyReLU())),
        *(L.Dense(17, "hard_sigmoid", use_bias=False), L.Dense(5, "relu"), L.Dense(3, "softmax")),
        after=amplified,
    ),
    "convolutions": lambda: side_by_side(
        *(L.Conv1D(5, 4, padding=padding) for padding in ("valid", "same", "causal")),
        *(L.Conv1D(2, 4, 3, padding=padding) for padding in ("valid", "same", "causal")),
        *(L.Conv1D(2, 2, dilation_rate=3, padding=side) for side in ("valid", "same", "causal")),
        L.Conv1D(19, 1, 5, "same", activation="relu", use_bias=False, kernel_regularizer="l2"),
        L.Conv1D(6, 3, groups=3, activation="leaky_relu"),
        L.Conv1D(4, 2, data_format="channels_first", activation="softmax"),
        *(L.DepthwiseConv1D(3, depth_multiplier=2), L.SeparableConv1D(4, 3, 2, depth_multiplier=2)),
    ),
    "pools": lambda: side_by_side(
        *(L.MaxPooling1D(), L.MaxPooling1D(5, 2, "same"), L.MaxPooling1D(2, 4, "same")),
        *(
            L.AveragePooling1D(5),
            L.AveragePooling1D(4, 1, "same"),
            L.AveragePooling1D(3, 5, "same"),
        ),
        *(L.GlobalMaxPooling1D(keepdims=True), L.GlobalAveragePooling1D()),
        L.MaxPooling1D(data_format="channels_first"),
        L.GlobalAveragePooling1D("channels_first", keepdims=True),
    ),
    "shapes": lambda: side_by_side(
        *(L.Reshape((-1, 6)), L.Flatten(), L.Flatten("channels_first"), L.Permute((2, 1))),
        *(L.Cropping1D((3, 1)), L.ZeroPadding1D((0, 2)), L.UpSampling1D(3)),
        chain(ROWS, L.Flatten(), L.RepeatVector(2)),
        chain(ROWS, L.SpatialDropout1D(0.5), L.GaussianNoise(1), L.ActivityRegularization(1)),
    ),
    "any length": lambda: side_by_side(
        *(L.Conv1D(2, 3, padding="causal"), L.Conv1D(2, 3, 2, "same"), L.UpSampling1D()),
        *(L.RMSNormalization(), L.Reshape((-1, 6)), L.MaxPooling1D(3, 2, "same")),
        wired(lambda x: L.Concatenate()([L.Cropping1D((1, 0))(x), x[:, :-1, 1:]]), (None, 3)),
        L.TimeDistributed(L.RepeatVector(2)),
        shape=(None, 3),
    ),
    "normalisation": lambda: side_by_side(
        *(L.BatchNormalization(), L.BatchNormalization(1, center=False, scale=False)),
        *(
            L.LayerNormalization(),
            L.LayerNormalization([1, 2]),
            L.LayerNormalization(1, scale=False),
        ),
        *(L.RMSNormalization(), L.UnitNormalization(), L.UnitNormalization(1)),
        *(L.GroupNormalization(2), L.Rescaling([1, 2, 3, 4], 0.5)),
        L.Normalization(mean=[1, 2, 3, 4], variance=[4, 3, 2, 1]),
        L.Normalization(axis=None, mean=3, variance=9, invert=True),
        shape=(6, 4),
    ),
    "merges": lambda: wired(
        lambda a, b, c: [
            *(kind()([a, b, c]) for kind in (L.Add, L.Multiply, L.Average, L.Maximum, L.Minimum)),
            *(L.Subtract()([a, c]), L.Concatenate()([a, b]), L.Concatenate(1)([a, b, a])),
            *(L.Dot(2)([a, b]), L.Dot(1)([a, b]), L.Dot((2, 1))([a, c]), L.Dot(1, True)([c, c])),
        ],
        *(ROWS, ROWS, (3,)),
    ),
    "operations": lambda: wired(
        lambda a, b: [
            *(a + b, a - b, a * b, 1 - a, a / 4, -a * np.array([1, 2, 3], "float32")),
            a + np.arange(36, dtype="float32").reshape(1, 12, 3),
            *(a[:, -1], a[:, -4:, :2], a[..., 1], a[:, None, 0], ops.concatenate([a, b], -1)),
        ],
        *(ROWS, ROWS),
    ),
    "activation functions": lambda: side_by_side(
        *(ops.tanh, ops.relu, ops.sigmoid, ops.silu, ops.softplus, keras.activations.softmax),
        lambda x: keras.activations.relu(x, max_value=2),
        lambda x: ops.softmax(x, axis=1),
        after=amplified,
    ),
    "reductions": lambda: wired(
        lambda a, b: [
            *(ops.sum(a * L.Softmax(1)(L.Dense(1)(a)), axis=1), ops.mean(a, -1, keepdims=True)),
            *(ops.max(a, 1), ops.mean(b, 1), ops.sum(ops.expand_dims(a, 2), (1, -1))),
            *(ops.expand_dims(a, -1), ops.squeeze(a[:, :, :1], -1), ops.max(a[:, 0], 1, True)),
        ],
        *(ROWS, (None, 2)),
    ),
    "recurrent": lambda: side_by_side(
        *(L.LSTM(5), L.LSTM(3, "relu", use_bias=False, go_backwards=True, **SEQUENCE)),
        *(L.GRU(5, reset_after=False), L.GRU(2, "softsign", reset_after=False, return_state=True)),
        *(L.SimpleRNN(3, name, **SEQUENCE) for name in ("tanh", "elu", "selu", "silu")),
        *(L.SimpleRNN(3, name, unroll=True) for name in ("softplus", "relu6", "linear")),
        L.LSTM(2, dropout=0.5, recurrent_dropout=0.5, recurrent_regularizer="l1"),
    ),
    "bidirectional": lambda: side_by_side(
        *(L.Bidirectional(L.LSTM(3, **SEQUENCE), mode) for mode in ("concat", "sum", "mul")),
        *(L.Bidirectional(L.SimpleRNN(3), mode) for mode in ("concat", "ave", None)),
        L.Bidirectional(L.LSTM(2, return_state=True)),
    ),
    "encoder and decoder": lambda: wired(encoder_decoder, ROWS, (4, 2)),
    "time distributed": lambda: chain(
        (4, 6, 2),
        L.TimeDistributed(L.Conv1D(3, 2, padding="causal", activation="hard_silu")),
        L.TimeDistributed(chain((6, 3), L.MaxPooling1D(), L.BatchNormalization())),
        L.TimeDistributed(L.Bidirectional(L.LSTM(2, **SEQUENCE))),
        L.TimeDistributed(L.SimpleRNN(3, **SEQUENCE)),
        L.TimeDistributed(L.Flatten()),
        L.TimeDistributed(L.Dense(2)),
    ),
    "shared and nested": lambda: wired(shared_and_nested, ROWS, ROWS),
    "repeated inputs": lambda: wired(repeated_inputs, ROWS),
    "named inputs": named_inputs,
    "no weights": lambda: chain(ROWS, L.GlobalMaxPooling1D()),
    "masked chain": lambda: chain(
        ROWS, L.Masking(-1.0), L.LSTM(3, **SEQUENCE), L.Dense(4), L.Flatten()
    ),
    "padded words": lambda: chain(
        (None,), L.Embedding(7, 3, mask_zero=True), L.LSTM(3), L.Dense(2), dtype="int32"
    ),
}

CUSTOM = {
    "exponential": lambda: wired(lambda x: x / L.Dense(3, "exponential")(x), ROWS),
    "gru": lambda: side_by_side(
        *(L.GRU(5), L.GRU(17, use_bias=False, go_backwards=True, return_state=True, **SEQUENCE)),
        *(L.GRU(3, "relu", "hard_sigmoid"), L.LSTM(3, recurrent_activation="hard_sigmoid")),
        *(L.Bidirectional(L.GRU(3, **SEQUENCE), mode) for mode in ("concat", None)),
        L.Bidirectional(
            L.GRU(3, **SEQUENCE), backward_layer=L.LSTM(2, go_backwards=True, **SEQUENCE)
        ),
    ),
    "custom layers on each step": lambda: chain(
        (3, 4, 2),
        L.TimeDistributed(
            wired(lambda x: L.Concatenate(1)([x, L.Dense(2, "exponential")(x)]), (4, 2))
        ),
        L.TimeDistributed(L.Bidirectional(L.GRU(2))),
    ),
    "gru encoder and decoder": lambda: wired(
        lambda a, b: encoder_decoder(L.Masking()(a), L.Masking()(b), kind=L.GRU), ROWS, (6, 2)
    ),
    "masked": lambda: masked(
        *(L.LSTM(3, return_state=True, **SEQUENCE), L.GRU(3, go_backwards=True, **SEQUENCE)),
        *(L.SimpleRNN(2, zero_output_for_mask=True), L.GRU(2, reset_after=False)),
        *(L.Bidirectional(L.LSTM(2, **SEQUENCE)), L.Bidirectional(L.GRU(2), "sum")),
        L.GlobalAveragePooling1D(),
    ),
    "masks kept and lost": lambda: masked(
        *(
            lambda x, layer=layer: L.SimpleRNN(2)(layer(x))
            for layer in (
                *(L.Dense(2), L.BatchNormalization(), L.Dropout(0.1), L.Conv1D(2, 1)),
                *(L.TimeDistributed(L.Dense(2)), L.Bidirectional(L.SimpleRNN(2, **SEQUENCE))),
                *(chain(ROWS, L.Dense(2), L.GRU(2, **SEQUENCE)), lambda x: x * 2),
                L.LSTM(2, **SEQUENCE),
            )
        )
    ),
    "masks through merges": lambda: wired(masks_through_merges, ROWS, ROWS, ROWS),
    "own mask": lambda: wired(
        lambda x, ids: L.LSTM(2)(x, mask=ops.not_equal(ids, 0)), ROWS, ROWS[:1]
    ),
    "transformer": lambda: wired(lambda x: transformer_block(transformer_block(x)), (None, 4)),
    "masked transformer": lambda: masked(
        lambda x: L.GlobalAveragePooling1D()(transformer_block(transformer_block(x, dropout=0.1)))
    ),
    "dot-product attention": lambda: wired(
        lambda query, value, key: [
            L.Attention()([query, query], use_causal_mask=True),
            L.Attention(use_scale=True, dropout=0.1)([query, value, key]),
            L.GlobalAveragePooling1D()(L.Attention()([L.Masking()(query), L.Masking()(key)])),
            L.Attention()([query, L.Masking()(value), key]),
        ],
        *((5, 2), ROWS, (12, 2)),
    ),
    "cross attention": lambda: wired(
        lambda query, value, key: [
            L.MultiHeadAttention(3, 2, 4, use_bias=False, output_shape=(2, 2))(query, value, key),
            L.MultiHeadAttention(1, 2)(L.Masking()(query), L.Masking()(value)),
            L.MultiHeadAttention(1, 2, dropout=0.1)(L.Masking()(query), value=value, key=key),
        ],
        *((5, 2), ROWS, (12, 4)),
    ),
}
