"""Inputs that exercise a model, and what Keras makes of them, to check a conversion against."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import keras
import numpy as np
from numpy.typing import NDArray

from pastcast.conversion.graph import as_functional
from pastcast.conversion.keras_internals import nested_layers
from pastcast.errors import UserError
from pastcast.formats.network import Graph, Value, ancestors

Arrays = list[NDArray[Any]]

# For an axis whose length the model leaves open. Most patch and pool sizes divide it.
DEFAULT_STEPS = 96


def probe_inputs(graph: Graph, *, steps: int = DEFAULT_STEPS) -> Arrays:
    """A seeded batch for each input, with valid ids for an embedding and some steps masked."""
    random = np.random.default_rng(0)
    declared = (x.node.config["batch"] for x in graph.inputs if graph.stateful_layers)
    batch = next(filter(None, declared), 2)
    return [_probe(graph, x, batch, steps, random) for x in graph.inputs]


def _probe(
    graph: Graph, x: Value, batch: int, steps: int, random: np.random.Generator
) -> NDArray[Any]:
    shape = (batch, *(length or steps for length in x.shape))
    dtype = x.node.config["dtype"]
    readers = [node for node in graph.nodes if node.kind in ("Embedding", "Mask")]
    readers = [node for node in readers if x.node in ancestors(node.inputs)]
    limits = [node.config["input_dim"] for node in readers if node.kind == "Embedding"]
    if limits or not dtype.startswith("float"):
        values = random.integers(min(limits, default=2), size=shape).astype(float)
    else:
        values = random.normal(size=shape).round(3)
    blanks = [node.config["mask_value"] for node in readers if node.kind == "Mask"]
    # The first, the last and some between, but never all.
    masked = sorted({0, 2, 3, shape[1] - 1} & set(range(shape[1])) - {1}) if shape[1] > 1 else []
    for blank in blanks:
        if not limits or 0 <= blank < min(limits):
            values[0, masked] = blank
    return values.astype(dtype)


def keras_outputs(model: keras.Model, inputs: Arrays, *, calls: int = 1) -> list[Arrays]:
    """The flat outputs of each call. Stateful layers start from zero, and are put back after."""
    structured = keras.tree.pack_sequence_as(as_functional(model).input, inputs)
    # Compiling takes longer than running a short sequence, and far less than running a long one.
    is_long = max(x.shape[1] for x in inputs) > DEFAULT_STEPS
    if keras.backend.backend() == "tensorflow":
        model.jit_compile = False  # on a GPU, Keras would choose XLA, which compiles for each shape
    predict = model.predict_on_batch if is_long else partial(model, training=False)
    try:
        with _as_in_a_browser(model):
            results = [keras.tree.flatten(predict(structured)) for _ in range(calls)]
    except Exception as error:  # Each backend has errors of its own.
        shapes = ", ".join(str(x.shape) for x in inputs)
        raise UserError(
            f"Keras cannot run {model.name!r} on inputs of shape {shapes}. "
            f"If it needs another length, give --steps. Keras says: {error}"
        ) from error
    outputs = [[keras.ops.convert_to_numpy(y) for y in result] for result in results]
    if not all(np.isfinite(y).all() for y in keras.tree.flatten(outputs)):
        raise UserError(f"{model.name!r} gives NaN or infinity in Keras, so it cannot be checked.")
    return outputs


@contextmanager
def _as_in_a_browser(model: keras.Model) -> Iterator[None]:
    with ExitStack() as restore:
        for layer in nested_layers(model):
            if isinstance(layer, keras.layers.RNN) and layer.stateful:
                for state in keras.tree.flatten(layer.states):
                    restore.callback(state.assign, state.numpy())
                    state.assign(np.zeros(state.shape))
            # cuDNN takes only masks that pad on the right. A browser must get any mask right.
            if hasattr(layer, "use_cudnn"):
                restore.callback(setattr, layer, "use_cudnn", layer.use_cudnn)
                layer.use_cudnn = False
        # By default a recent GPU multiplies with ten bits of mantissa, unlike any browser.
        if keras.backend.backend() == "tensorflow":
            import tensorflow

            settings = tensorflow.config.experimental
            before = settings.tensor_float_32_execution_enabled()
            restore.callback(settings.enable_tensor_float_32_execution, before)
            settings.enable_tensor_float_32_execution(False)
        elif keras.backend.backend() == "jax":
            import jax

            restore.enter_context(jax.default_matmul_precision("highest"))
        yield


def worst_gap(actual: Sequence[NDArray[Any]], expected: Sequence[NDArray[Any]]) -> float:
    """Relative to the largest value of an output, where that is over 1. NaN counts as infinite."""
    gaps = [
        np.abs(ours - theirs).max() / max(1, np.abs(theirs).max())
        if ours.shape == theirs.shape
        else np.inf
        for ours, theirs in zip(actual, expected, strict=True)
    ]
    return float(np.nan_to_num(np.max(gaps), nan=np.inf, posinf=np.inf))
