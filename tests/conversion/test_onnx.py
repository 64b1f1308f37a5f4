import numpy as np
import onnx
import onnxruntime
import pytest
from keras import layers as L

from pastcast.errors import UserError
from pastcast.exporter.conversion.onnx_writer import write_onnx
from pastcast.forecasting.onnx import recurrent
from tests.conversion.lab import chain, randomised, with_long_memory
from tests.conversion.zoo import SEQUENCE

ROWS = np.random.default_rng(0).normal(size=(2, 30, 3)).astype("float32")


def stack(**settings):
    layers = [
        L.LSTM(4, name="first", **SEQUENCE, **settings),
        L.GRU(5, name="second", **SEQUENCE, **settings),
        L.SimpleRNN(2, name="third", **SEQUENCE, **settings),
        L.Dense(2, "gelu", name="out"),
    ]
    return with_long_memory(randomised(chain((30, 3), *layers, batch=2)))


@pytest.mark.parametrize("stateful", [False, True])
def test_stepping_with_explicit_state_reproduces_a_whole_sequence(stateful, tmp_path):
    model, path = stack(stateful=stateful), tmp_path / "model.onnx"
    assert write_onnx(model, path, explicit_state=not stateful) < 1e-5
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    rows, *ports = session.get_inputs()
    assert [port.name for port in ports] == ["first.h", "first.c", "second.h", "third.h"]
    state = {port.name: np.zeros((2, port.shape[1]), "float32") for port in ports}
    outputs = []
    for step in range(30):
        wanted = ["out", *(f"{name}.next" for name in state)]
        output, *following = session.run(wanted, {rows.name: ROWS[:, [step]], **state})
        state = dict(zip(state, following, strict=True))
        outputs.append(output)
    np.testing.assert_allclose(np.concatenate(outputs, axis=1), model(ROWS), atol=1e-5)


def test_a_windowed_model_has_one_input_and_fused_layers(tmp_path):
    write_onnx(stack(), tmp_path / "model.onnx")
    graph = onnx.load(tmp_path / "model.onnx").graph
    assert len(graph.input) == len(graph.output) == 1
    assert {"LSTM", "GRU"} <= {node.op_type for node in graph.node}


def test_a_mismatch_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.setitem(recurrent.GATE_ORDER, "LSTM", [0, 1, 2, 3])
    with pytest.raises(UserError, match="differs from Keras"):
        write_onnx(randomised(chain((5, 3), L.LSTM(2))), tmp_path / "model.onnx")
    assert list(tmp_path.iterdir()) == []
