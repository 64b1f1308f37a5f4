"""Reading .keras and .h5 files, as people really save them."""

import json

import h5py
import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers as L

from pastcast.conversion.graph import to_graph
from pastcast.conversion.keras_file import SAME_ACTIVATIONS, load_model
from pastcast.errors import UserError
from pastcast.exporter.conversion.probes import keras_outputs, probe_inputs, worst_gap
from tests.conversion.lab import chain, randomised, wired
from tests.conversion.zoo import CUSTOM, STOCK, side_by_side

pytestmark = pytest.mark.filterwarnings("ignore:Layer .* was passed an input with a mask")
ROWS = np.random.default_rng(0).normal(size=(2, 5, 2)).astype("float32") * [[1], [0], [1], [1], [0]]
SUFFIXES = [".keras", ".h5"]


class Penalty(keras.regularizers.Regularizer):
    def __call__(self, weights):
        return keras.ops.sum(weights)

    def get_config(self):
        return {}


class Mine(L.Layer):
    def call(self, x):
        return x


def shifted(x):
    return x + 1


def edit_description(path, edit, *, version=keras.__version__):
    with h5py.File(path, "r+") as file:
        description = json.loads(file.attrs["model_config"])
        edit(description["config"]["layers"][1]["config"])
        file.attrs.update(model_config=json.dumps(description), keras_version=version)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_what_only_training_needs_may_be_the_users_own(suffix, tmp_path):
    model = wired(lambda x: L.GRU(3, kernel_regularizer=Penalty())(L.Masking()(x)), (5, 2))
    randomised(model).compile("adam", loss=lambda actual, forecast: actual - forecast)
    model.save(tmp_path / f"model{suffix}")
    renamed = (tmp_path / f"model{suffix}").rename(tmp_path / "My Model (1).HDF5")
    np.testing.assert_array_equal(load_model(renamed)(ROWS), model(ROWS))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_lambda_is_refused_and_never_run(suffix, tmp_path):
    def leave_mark(x, path=str(tmp_path / "mark")):
        open(path, "w").close()  # noqa: PTH123
        return x

    leave_mark.__name__ = "<lambda>"
    chain((2,), chain((2,), L.Lambda(leave_mark, name="culprit"))).save(tmp_path / f"model{suffix}")
    (tmp_path / "mark").unlink()
    with pytest.raises(UserError, match=r"'culprit' \(Lambda\).*runs none"):
        load_model(tmp_path / f"model{suffix}")
    assert not (tmp_path / "mark").exists()


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("build", [Mine, lambda name: L.Dense(2, shifted, name=name)])
def test_a_custom_layer_or_activation_is_named(build, suffix, tmp_path):
    chain((2,), build(name="culprit")).save(tmp_path / f"model{suffix}")
    with pytest.raises(UserError, match="Layer 'culprit'"):
        load_model(tmp_path / f"model{suffix}")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_activations_given_as_functions_of_tensorflow(suffix, tmp_path):
    functions = [getattr(tf.nn, name) for name in [*SAME_ACTIVATIONS.split(), "gelu"]]
    functions += [getattr(keras.ops, name) for name in SAME_ACTIVATIONS.split()]
    model = randomised(side_by_side(*(L.Dense(3, one) for one in functions), shape=(5, 2)))
    model.save(tmp_path / f"model{suffix}")
    loaded = load_model(tmp_path / f"model{suffix}")
    np.testing.assert_allclose(loaded(9 * ROWS), model(9 * ROWS), rtol=1e-6, atol=1e-6)

    chain((2,), L.Dense(2, keras.ops.gelu, name="inexact")).save(tmp_path / f"model{suffix}")
    with pytest.raises(UserError, match="'inexact'"):
        load_model(tmp_path / f"model{suffix}")


def arithmetic():
    def outputs(x):
        y = L.Add()([x, L.Dense(2)(x)])
        return [
            x + y,
            2 * y - x,
            y[:, -1],
            keras.ops.sum(x * y, 1),
            keras.ops.concatenate([x, y], 1),
        ]

    return wired(outputs, (5, 2))


@pytest.mark.parametrize(
    "build",
    [
        arithmetic,
        STOCK["activation functions"],
        CUSTOM["transformer"],
        CUSTOM["dot-product attention"],
    ],
)
def test_operations_and_attention_come_through_an_h5_file(build, tmp_path):
    model = randomised(build())
    model.save(tmp_path / "model.h5")
    inputs = probe_inputs(to_graph(model), steps=7)
    [loaded], [original] = (
        keras_outputs(one, inputs) for one in (load_model(tmp_path / "model.h5"), model)
    )
    assert worst_gap(loaded, original) < 1e-6


def test_an_lstm_from_keras_2(tmp_path):
    model, path = randomised(chain((5, 2), L.LSTM(2, name="old"))), tmp_path / "model.h5"
    model.save(path)
    edit_description(path, lambda lstm: lstm.update(time_major=False), version="2.12.0")
    np.testing.assert_array_equal(load_model(path)(ROWS), model(ROWS))
    edit_description(path, lambda lstm: lstm.update(activation="hard_sigmoid"), version="2.2.4")
    with pytest.raises(UserError, match=r"'old'.*hard_sigmoid of Keras 2"):
        load_model(path)


@pytest.mark.parametrize(
    ("build", "old"),
    [
        (lambda: L.SpatialDropout1D(0.5), {"trainable": True, "noise_shape": None}),
        (lambda: L.SeparableConv1D(2, 2), {"groups": 1}),
    ],
)
def test_settings_that_only_keras_2_wrote(build, old, tmp_path):
    model = randomised(chain((5, 2), build(), L.LSTM(2)))
    model.save(tmp_path / "model.h5")
    edit_description(tmp_path / "model.h5", lambda layer: layer.update(old), version="2.12.0")
    np.testing.assert_array_equal(load_model(tmp_path / "model.h5")(ROWS), model(ROWS))


def test_what_keras_3_cannot_read_from_keras_2_comes_with_a_way_out(tmp_path):
    def build():
        return wired(lambda x: L.MultiHeadAttention(1, 2)(x, x), (5, 2))

    model, path = randomised(build()), tmp_path / "model.h5"
    model.save(path)
    edit_description(path, lambda layer: layer.update(query_shape=[None, 5, 2]), version="2.12.0")
    with pytest.raises(UserError, match=r"from Keras 2(?s:.*)load_weights"):
        load_model(path)
    rebuilt = build()
    rebuilt.load_weights(path)
    np.testing.assert_array_equal(rebuilt(ROWS), model(ROWS))


def test_a_mask_from_keras_2_passes_through_a_stack(lab, tmp_path):
    stack = (L.Bidirectional(L.LSTM(2, return_sequences=True)), L.TimeDistributed(L.Dense(2)))
    stack += (L.LSTM(2, return_sequences=True), L.GRU(2))
    randomised(chain((None, 2), L.Masking(), *stack)).save(tmp_path / "model.h5")
    edit_description(tmp_path / "model.h5", lambda masking: None, version="2.12.0")
    model = load_model(tmp_path / "model.h5")
    np.testing.assert_allclose(model(ROWS), model(ROWS[:, [0, 2, 3]]), atol=1e-6)
    assert max(lab.gaps(model).values()) < 1e-5


@pytest.mark.parametrize(("kind", "axis"), [(L.Softmax, [1, 2]), (L.Normalization, None)])
def test_axes_that_keras_would_lose_from_an_h5_file(kind, axis, tmp_path):
    chain((5, 2), kind(axis=axis, name="culprit")).save(tmp_path / "model.h5")
    with pytest.raises(UserError, match=r"'culprit'.*loses its axes"):
        load_model(tmp_path / "model.h5")


def test_files_that_hold_no_model(tmp_path):
    model = chain((2,), L.Dense(1))
    model.save_weights(tmp_path / "only.weights.h5")
    for suffix in SUFFIXES:
        model.save(tmp_path / f"whole{suffix}")
        (tmp_path / f"cut{suffix}").write_bytes((tmp_path / f"whole{suffix}").read_bytes()[:2000])
    causes = {
        "only.weights.h5": "only weights",
        "cut.keras": "cut short",
        "cut.h5": "truncated",
        "absent.keras": "not a file",
    }
    for name, cause in causes.items():
        with pytest.raises(UserError, match=cause):
            load_model(tmp_path / name)


def test_a_model_loads_whole_when_a_freed_layers_address_is_used_again(tmp_path, monkeypatch):
    layers = [
        keras.layers.Bidirectional(keras.layers.GRU(n, return_sequences=True)) for n in (2, 3)
    ]
    model, rows = keras.Sequential([keras.Input((4, 2)), *layers]), np.ones((1, 4, 2))
    model.save(tmp_path / "model.keras")
    monkeypatch.setattr("keras.src.saving.serialization_lib.id", lambda _: 1, raising=False)
    np.testing.assert_array_equal(load_model(tmp_path / "model.keras")(rows), model(rows))
