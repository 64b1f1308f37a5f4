"""A user's own Keras model, from `kind = "file.py:function"`."""

import runpy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pastcast.errors import UserError, did_you_mean
from pastcast.trainer.features.dataset import Dataset
from pastcast.trainer.models.networks.fitting.regimes import Chunks, Regime, Windows
from pastcast.trainer.models.networks.settings import NetworkSettings
from pastcast.trainer.models.networks.shape import Shape


class Custom(NetworkSettings):
    causal: bool = False
    known_ahead: bool = False

    @property
    def regime(self) -> type[Regime]:
        return Chunks if self.causal else Windows

    @property
    def file(self) -> Path:
        return Path(self.kind.rpartition(":")[0])

    def build(self, shape: Shape) -> Any:
        import keras

        file, name = self.file, self.kind.rpartition(":")[2]
        title = f"{file.name}:{name}"
        if not file.is_file():
            raise UserError(f"There is no file {file}. A model's file is relative to the config.")
        try:
            functions = {k: v for k, v in runpy.run_path(str(file)).items() if callable(v)}
            model = functions[name](shape) if name in functions else None
        except Exception as error:
            raise UserError(f"{title} failed with {type(error).__name__}: {error}") from error
        if name not in functions:
            raise UserError(f"{file.name} has no function {name}. {did_you_mean(name, functions)}")
        if not isinstance(model, keras.Model) or len(getattr(model, "inputs", None) or []) != 1:
            raise UserError(f"{title} must return a Keras model that starts with one keras.Input.")
        takes, gives = (shape.window, shape.features), (shape.window,) * shape.every_step
        found = tuple(model.inputs[0].shape[1:]), [tuple(y.shape[1:]) for y in model.outputs]
        if found != (takes, [(*gives, shape.outputs)]):
            raise UserError(
                f"{title} must map {takes} to {(*gives, shape.outputs)} where shape.every_step is "
                f"{shape.every_step}, and it maps {found[0]} to {found[1][0]}. Start with "
                "keras.Input((shape.window, shape.features)), and end with Dense(shape.outputs)."
            )
        return model

    def check(self, dataset: Dataset, name: str) -> None:
        super().check(dataset, name)
        if self.causal:
            shape = self.shape(dataset)
            _check_causal(
                every_step=self.build(replace(shape, window=None, every_step=True)),
                last_step=self.build_for_export(shape),
                window=dataset.task.plan.window,
                name=name,
            )


def _check_causal(*, every_step: Any, last_step: Any, window: int, name: str) -> None:
    """Refuses a claim that each row's output depends only on the rows up to it."""
    rng, original = np.random.default_rng(0), every_step.get_weights()
    if [w.shape for w in original] != [w.shape for w in last_step.get_weights()]:
        raise UserError(f"Model {name} must have the same weights whatever shape.every_step is.")
    # Weights that start at zero would hide a path from the future.
    shaken = [w + rng.uniform(0.01, 0.1, w.shape) * ~w.astype(bool) for w in original]
    for model in (every_step, last_step):
        model.set_weights(shaken)
        model.jit_compile = False  # on a GPU, Keras would choose XLA
    rows = rng.normal(size=(1, window, last_step.inputs[0].shape[-1]))
    cuts = np.unique(np.linspace(1, window - 1, 8).astype(int))
    future = np.arange(window) >= cuts[:, None]
    batch = np.concatenate([rows, rows + 3 * future[..., None]]).astype(np.float32)
    outputs = every_step.predict_on_batch(batch)
    last = last_step.predict_on_batch(batch).reshape(len(batch), -1)
    every_step.set_weights(original)
    if np.abs(outputs[1:] - outputs[0])[~future].max() > 1e-6:
        raise UserError(
            f"Model {name} is not causal: a later row changes an earlier row's output. "
            'Remove causal = true, or use one-way layers and padding="causal".'
        )
    if not np.allclose(outputs[:, -1], last, atol=1e-4):
        raise UserError(
            f"Model {name} must give the same last output whatever shape.every_step is."
        )
