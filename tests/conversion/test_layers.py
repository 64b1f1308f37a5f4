"""Each supported layer gives Keras's numbers in the browser and in ONNX Runtime."""

import keras
import onnx
import pytest
from keras import layers as L

from pastcast.conversion.graph.registry import RULES
from pastcast.conversion.keras_file import load_model
from pastcast.exporter.conversion.onnx_writer import write_onnx
from tests.conversion.lab import chain, randomised, with_long_memory
from tests.conversion.zoo import CUSTOM, STOCK

pytestmark = pytest.mark.filterwarnings("ignore:Layer .* was passed an input with a mask")
CLOSE = 1e-5


@pytest.mark.parametrize("name", STOCK | CUSTOM)
def test_matches_keras_after_saving(name, lab, tmp_path):
    randomised((STOCK | CUSTOM)[name]()).save(tmp_path / "model.keras")
    model = load_model(tmp_path / "model.keras")
    gaps = lab.gaps(model)
    assert max(gaps.values()) < CLOSE, gaps
    assert ("stock" in gaps) == (name in STOCK)
    assert write_onnx(model, tmp_path / "model.onnx", steps=12) < CLOSE
    onnx.checker.check_model(tmp_path / "model.onnx")


@pytest.mark.parametrize(
    "layer",
    [
        lambda: L.LSTM(3, stateful=True),
        lambda: L.GRU(3, stateful=True, return_sequences=True),
        lambda: L.Bidirectional(L.SimpleRNN(3, stateful=True)),
    ],
)
def test_a_stateful_layer_carries_state_between_calls(layer, lab):
    model = with_long_memory(randomised(chain((4, 2), layer(), batch=3)))
    gaps = lab.gaps(model, calls=3)
    assert max(gaps.values()) < CLOSE, gaps


def test_the_docs_list_every_supported_layer(pytestconfig):
    text = (pytestconfig.rootpath / "docs/converting.md").read_text(encoding="utf-8")
    names = [kind.__name__ for kind in RULES if issubclass(kind, keras.Layer)]
    assert [name for name in names if f"`{name}`" not in text] == []
