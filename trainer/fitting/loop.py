"""The epochs of one fit: steps, scores, the learning rate, early stopping and checkpoints."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import keras
import numpy as np

from pastcast.config.models import NetworkConfig
from pastcast.config.schema import TrainConfig
from pastcast.errors import UserError
from pastcast.formats.manifest import Epoch
from pastcast.trainer.fitting.checkpoint import Progress, load_checkpoint, save_checkpoint
from pastcast.trainer.fitting.loss import criterion_of, keras_loss, loss_of
from pastcast.trainer.fitting.regimes import Regime
from pastcast.trainer.problem import Problem


@dataclass(frozen=True)
class Hooks:
    # Called with the batches done, and the most that there can be.
    on_batch: Callable[[int, int], None] = lambda done, total: None
    # Called with the history so far, while the model holds the weights that were just scored.
    on_epoch: Callable[[list[Epoch], keras.Model], None] = lambda history, model: None
    checkpoint: Path | None = None  # written after each epoch, and resumed from if it exists


def run_epochs(
    regime: Regime, problem: Problem, config: NetworkConfig, train: TrainConfig, hooks: Hooks
) -> Progress:
    """Leaves the best epoch's weights in the regime's model."""
    model = regime.model
    # XLA makes recurrent layers five times slower on a CPU, and leaves cuDNN on a GPU.
    jit_compile = "auto" if keras.backend.backend() == "jax" else False
    model.compile(_optimizer(config), keras_loss(train), jit_compile=jit_compile)
    model.optimizer.build(model.trainable_variables)
    progress = Progress(model.get_weights(), model.get_weights())
    if hooks.checkpoint and hooks.checkpoint.exists():
        progress = load_checkpoint(hooks.checkpoint, model)
    while len(progress.history) < train.epochs and progress.epochs_since_best < config.patience:
        _train_epoch(regime, progress, config, train, hooks)
        latest = model.get_weights()
        model.set_weights(progress.average)
        progress.history.append(_score(regime, problem, train))
        if progress.epochs_since_best == 0:
            progress.best = model.get_weights()
        elif progress.epochs_since_best % config.plateau == 0:
            model.optimizer.learning_rate = progress.history[-1].learning_rate / 2
        hooks.on_epoch(progress.history, model)
        model.set_weights(latest)
        if hooks.checkpoint:
            save_checkpoint(hooks.checkpoint, model, progress)
    model.set_weights(progress.best)
    return progress


def _optimizer(config: NetworkConfig) -> keras.Optimizer:
    decay = config.weight_decay if config.optimizer == "adamw" else None
    # Keras' Adam with a weight decay is AdamW.
    return keras.optimizers.Adam(
        config.learning_rate, weight_decay=decay, global_clipnorm=config.clip_norm
    )


def _train_epoch(
    regime: Regime, progress: Progress, config: NetworkConfig, train: TrainConfig, hooks: Hooks
) -> None:
    model, epoch = regime.model, len(progress.history)
    batches = regime.epoch(np.random.default_rng([train.seed, epoch]))
    for done, (rows, labels) in enumerate(batches, epoch * regime.batches + 1):
        _require_finite(model.train_on_batch(rows, labels))
        if config.averaging:
            # Early on, a shorter memory forgets the random start.
            rate = max(1 - config.averaging, 9 / (done + 8))
            for average, latest in zip(progress.average, model.get_weights(), strict=True):
                average += (rate * (latest - average)).astype(average.dtype)
        hooks.on_batch(done, train.epochs * regime.batches)
    if not config.averaging:
        progress.average = model.get_weights()


def _score(regime: Regime, problem: Problem, train: TrainConfig) -> Epoch:
    samples = regime.monitor()
    losses = {
        split: loss_of(outputs, problem=problem, origins=origins, train=train)
        for split, (origins, outputs) in samples.items()
    }
    origins, outputs = samples["validation"]
    _require_finite(sum(losses.values()))
    return Epoch(
        train_loss=losses["train"],
        validation_loss=losses["validation"],
        penalty=sum(float(penalty) for penalty in regime.model.losses),
        criterion=criterion_of(outputs, problem=problem, origins=origins, train=train),
        learning_rate=float(keras.ops.convert_to_numpy(regime.model.optimizer.learning_rate)),
    )


def _require_finite(loss: float) -> None:
    if not np.isfinite(loss):
        raise UserError(
            "The loss turned NaN or infinite, so nothing was written. Lower the model's "
            "learning_rate, and look for bad rows with pastcast audit."
        )
