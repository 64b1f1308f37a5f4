import pytest

from pastcast import api
from pastcast.errors import UserError
from tests.series import bars, saved

MODELS = """
import keras
from keras import layers

def convolution(shape, padding):
    rows = keras.Input((shape.window, shape.features))
    x = layers.Conv1D(4, 3, padding=padding, kernel_initializer="zeros")(rows)
    x = layers.GRU(4, return_sequences=shape.every_step)(x)
    return keras.Model(rows, layers.Dense(shape.outputs)(x))

def honest(shape):
    return convolution(shape, "causal")

def peeking(shape):
    return convolution(shape, "same")

def chain(shape, *middle, outputs=None):
    first = keras.Input((shape.window, shape.features))
    last = layers.Dense(outputs or shape.outputs)
    return keras.Sequential([first, layers.Flatten(), *middle, last])

def with_code(shape):
    return chain(shape, layers.Lambda(lambda x: 2 * x, name="doubled"))

def one_output(shape):
    return chain(shape, outputs=1)

def broken(shape):
    return 1 / 0
"""


def train(folder, function, *settings):
    (folder / "nets.py").write_text(MODELS)
    kind = f"models.own.kind={folder}/nets.py:{function}"
    quick = ["train.epochs=1", "forecast.window=12", "forecast.baselines=[]", "train.refit=never"]
    return api.train(saved(bars(), folder), out=folder / "out", settings=[kind, *quick, *settings])


@pytest.mark.parametrize(("function", "causal"), [("honest", "true"), ("chain", "false")])
def test_a_users_model_trains_and_exports(tmp_path, function, causal):
    out = train(tmp_path, function, f"models.own.causal={causal}")
    assert api.report(out)["models"]["own"]["kind"] == f"nets.py:{function}"
    assert (api.export(out) / "models" / "own" / "model.json").is_file()


@pytest.mark.parametrize(
    ("function", "causal", "message"),
    [
        ("peeking", "true", "not causal"),
        ("with_code", "false", "doubled"),
        ("one_output", "false", r"Dense\(shape.outputs\)"),
        ("broken", "false", "ZeroDivisionError"),
        ("honset", "false", "Did you mean honest"),
    ],
)
def test_a_faulty_model_is_refused_before_it_trains(tmp_path, function, causal, message):
    with pytest.raises(UserError, match=message):
        train(tmp_path, function, f"models.own.causal={causal}")
    assert not (tmp_path / "out").exists()
