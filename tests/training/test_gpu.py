"""What a GPU would meet, as far as a machine without one can tell."""

import os
import subprocess
import sys

import keras
import numpy as np
import pytest
from keras.src.backend.tensorflow import rnn

from pastcast.conversion.device import why_a_gpu_is_unused
from pastcast.conversion.graph import to_graph
from pastcast.exporter.conversion.probes import keras_outputs, probe_inputs
from pastcast.trainer.models.method import Context
from tests.series import bars, prepared, saved, tiny

tf = pytest.importorskip("tensorflow")


class Traced(Exception):
    pass


def operations_of_a_training_step(name, monkeypatch):
    def stop_once_traced(steps, *stacks):
        graph = steps.get_concrete_function().graph.as_graph_def()
        bodies = [graph.node, *(each.node_def for each in graph.library.function)]
        raise Traced([node.op for body in bodies for node in body])

    run = prepared(bars(), *tiny(name))
    monkeypatch.setattr(type(tf.function(print)), "__call__", stop_once_traced)
    with pytest.raises(Traced) as traced:
        run.source.config.models[name].fit(run.dataset, Context(run.source.config.train))
    return traced.value.args[0]


@pytest.mark.parametrize("name", ["lstm", "cnn-bilstm", "gru"])
def test_each_recurrent_layer_trains_through_cudnn(name, monkeypatch):
    monkeypatch.setattr(rnn, "_is_gpu_available", lambda: True)
    operations = operations_of_a_training_step(name, monkeypatch)
    # Each tiny model has two: a stack, or the directions of one layer.
    assert operations.count("CudnnRNNV3") == operations.count("CudnnRNNBackpropV3") == 2


def test_keras_predicts_without_xla_where_it_would_choose_it(monkeypatch):
    monkeypatch.setattr(keras.Model, "_resolve_auto_jit_compile", lambda model: True)
    model = keras.Sequential([keras.Input((500, 1)), keras.layers.Dense(1)])
    [[outputs]] = keras_outputs(model, probe_inputs(to_graph(model), steps=500))
    assert np.isfinite(outputs).all() and not model.jit_compile


def test_a_model_is_checked_in_full_precision():
    tf.config.experimental.enable_tensor_float_32_execution(True)
    run = prepared(bars(), *tiny("mlp"))
    run.source.config.models["mlp"].check(run.dataset, "mlp")
    assert not tf.config.experimental.tensor_float_32_execution_enabled()


@pytest.fixture
def driver(tmp_path, monkeypatch):
    """A stand-in for NVIDIA's tool, which lists a GPU."""
    (tool := tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho GPU 0\n")
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    return tool


@pytest.mark.skipif(bool(tf.config.list_physical_devices("GPU")), reason="the GPU is in use")
def test_an_unused_gpu_gets_its_reason(driver, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert "tensorflow[and-cuda]" in why_a_gpu_is_unused()
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    assert "CUDA_VISIBLE_DEVICES hides it" in why_a_gpu_is_unused()
    driver.write_text("#!/bin/sh\nexit 9\n")
    assert why_a_gpu_is_unused() is None


def test_make_installs_the_gpu_extra_only_beside_a_driver(driver, pytestconfig):
    def plan():
        command = ["make", "--dry-run", "--always-make", "train"]
        plain = {"PATH": os.environ["PATH"]}
        return subprocess.check_output(command, cwd=pytestconfig.rootpath, env=plain, text=True)

    assert "'.[gpu]'" in plan()
    driver.write_text("#!/bin/sh\nexit 9\n")
    assert "gpu" not in plan()


def test_torch_is_refused_as_a_backend(tmp_path):
    command = [sys.executable, "-m", "pastcast", "train", saved(bars(), tmp_path)]
    torch = os.environ | {"KERAS_BACKEND": "torch"}
    done = subprocess.run(
        [*command, "--out", tmp_path / "out"], env=torch, capture_output=True, text=True
    )
    assert done.returncode == 2 and "KERAS_BACKEND" in done.stderr
