import keras
import numpy as np
import pytest
from keras import layers as L

from pastcast.conversion.graph import to_graph
from pastcast.exporter.conversion.probes import DEFAULT_STEPS, keras_outputs, probe_inputs
from tests.conversion.lab import chain, randomised


@pytest.mark.skipif(keras.backend.backend() != "tensorflow", reason="it feigns TensorFlow's GPU")
def test_masks_with_holes_never_reach_cudnn(monkeypatch):
    recurrent = [L.Bidirectional(L.LSTM(2, return_sequences=True)), L.GRU(2)]
    model = randomised(chain((None, 2), L.Masking(), *recurrent))
    inputs = probe_inputs(to_graph(model), steps=DEFAULT_STEPS + 1)  # long enough to be compiled
    assert not inputs[0][0, 0].any()
    monkeypatch.setattr("keras.src.backend.tensorflow.rnn._is_gpu_available", lambda: True)
    [[outputs]] = keras_outputs(model, inputs)
    assert np.isfinite(outputs).all()
    assert recurrent[1].use_cudnn == "auto"
