"""Many steps of training for one call, with all that they need on the device."""

from collections.abc import Callable
from functools import partial
from typing import Any

import keras
from keras import ops

from pastcast.arrays import Array
from pastcast.conversion.device import prepare_device

# From inputs and outcomes, each array [step, batch, ...], to the mean loss so far.
Stepper = Callable[[Any, Array], float]


class AveragingAdam(keras.optimizers.Adam):  # type: ignore[misc]
    """Keeps a running average of the weights. Keras's own is slow to forget the random start."""

    def __init__(self, learning_rate: float, *, averaging: float, **options: Any) -> None:
        super().__init__(learning_rate, **options)
        self.averaging = averaging

    def build(self, var_list: list[Any]) -> None:
        if not self.built:
            super().build(var_list)
            self.averages = self.add_optimizer_variables(var_list, "average")
            # As a plain list, the model's weights would be taken for the optimiser's own.
            self.pairs = partial(zip, self.averages, var_list, strict=True)

    def apply(self, grads: list[Any], trainable_variables: list[Any] | None = None) -> None:
        super().apply(grads, trainable_variables)
        rate = ops.maximum(1 - self.averaging, 9 / (ops.cast(self.iterations, "float32") + 8))
        for average, latest in self.pairs():
            self.assign_add(average, rate * (latest - average))


def stepper(model: Any, optimizer: Any, loss: Callable[[Any, Any], Any]) -> Stepper:
    prepare_device()
    on_tensorflow = keras.backend.backend() == "tensorflow"
    # XLA makes recurrent layers five times slower on a CPU, and leaves cuDNN on a GPU.
    model.compile(optimizer, loss, jit_compile=False if on_tensorflow else "auto")
    optimizer.build(model.trainable_variables)  # or the step is traced twice
    return _in_one_graph(model) if on_tensorflow else _through_fit(model)


def _in_one_graph(model: Any) -> Stepper:
    """`fit` would copy each batch to the device by itself, and starts slowly for every call."""
    import tensorflow as tf

    def run(*stacks: Any) -> Any:
        def step(done: Any, _: Any) -> tuple[Any, Any]:
            batch = keras.tree.map_structure(lambda stack: stack[done], stacks)
            return done + 1, model.train_step(batch)["loss"]

        steps = tf.shape(stacks[1])[0]
        return tf.while_loop(lambda done, _: done < steps, step, (0, 0.0), parallel_iterations=1)[1]

    traced: list[Any] = []

    def steps(*stacks: Any) -> float:
        if not traced:
            signature = keras.tree.map_structure(
                lambda stack: tf.TensorSpec((None, *stack.shape[1:]), stack.dtype), stacks
            )
            traced.append(tf.function(run, signature, autograph=False))
        return float(traced[0](*stacks))

    return steps


def _through_fit(model: Any) -> Stepper:
    def steps(*stacks: Any) -> float:
        rows = keras.tree.map_structure(lambda stack: stack.reshape(-1, *stack.shape[2:]), stacks)
        fitted = model.fit(*rows, batch_size=stacks[1].shape[1], shuffle=False, verbose=0)
        return float(fitted.history["loss"][-1])

    return steps
