"""The epochs of one fit: steps, scores, the learning rate, early stopping and checkpoints."""

from typing import TYPE_CHECKING

import keras
import numpy as np

from pastcast.config.schema import TrainConfig
from pastcast.errors import UserError
from pastcast.formats.manifest import Epoch
from pastcast.trainer.models.method import Hooks
from pastcast.trainer.models.networks.fitting.checkpoint import (
    Progress,
    load_checkpoint,
    save_checkpoint,
)
from pastcast.trainer.models.networks.fitting.loss import keras_loss
from pastcast.trainer.models.networks.fitting.objective import criterion_of, loss_of
from pastcast.trainer.models.networks.fitting.regimes import Regime

if TYPE_CHECKING:
    from pastcast.trainer.models.networks.settings import NetworkSettings

REFIT_EPOCHS, REFIT_RATE = 2, 0.25


def run_epochs(regime: Regime, train: TrainConfig, hooks: Hooks) -> Progress:
    """Leaves the best epoch's weights in the regime's model."""
    model, settings = regime.model, regime.settings
    progress = _start(model, settings, train, rate=settings.learning_rate)
    if hooks.checkpoint and hooks.checkpoint.exists():
        progress = load_checkpoint(hooks.checkpoint, model)
    while len(progress.history) < train.epochs and progress.epochs_since_best < settings.patience:
        _train_epoch(regime, progress, train, hooks, epoch=len(progress.history))
        latest = model.get_weights()
        model.set_weights(progress.average)
        progress.history.append(_score(regime, train))
        if progress.epochs_since_best == 0:
            progress.best = model.get_weights()
        elif progress.epochs_since_best % settings.plateau == 0:
            model.optimizer.learning_rate = progress.history[-1].learning_rate / 2
        hooks.on_epoch(progress.history, model)
        model.set_weights(latest)
        if hooks.checkpoint:
            save_checkpoint(hooks.checkpoint, model, progress)
    model.set_weights(progress.best)
    return progress


def train_further(regime: Regime, train: TrainConfig) -> None:
    """A little more, and gently, since no rows are left to say when to stop."""
    rate = REFIT_RATE * regime.settings.learning_rate
    progress = _start(regime.model, regime.settings, train, rate=rate)
    for epoch in range(REFIT_EPOCHS):
        _train_epoch(regime, progress, train, Hooks(), epoch=epoch)
    regime.model.set_weights(progress.average)


def compile_model(model: keras.Model, optimizer: keras.Optimizer, train: TrainConfig) -> None:
    # XLA makes recurrent layers five times slower on a CPU, and leaves cuDNN on a GPU.
    jit_compile = "auto" if keras.backend.backend() == "jax" else False
    model.compile(optimizer, keras_loss(train), jit_compile=jit_compile)
    model.optimizer.build(model.trainable_variables)


def _start(
    model: keras.Model, settings: "NetworkSettings", train: TrainConfig, *, rate: float
) -> Progress:
    # Keras' Adam with a weight decay is AdamW.
    decay = settings.weight_decay if settings.optimizer == "adamw" else None
    adam = keras.optimizers.Adam(rate, weight_decay=decay, global_clipnorm=settings.clip_norm)
    compile_model(model, adam, train)
    return Progress(model.get_weights(), model.get_weights())


def _train_epoch(
    regime: Regime, progress: Progress, train: TrainConfig, hooks: Hooks, *, epoch: int
) -> None:
    model, averaging = regime.model, regime.settings.averaging
    batches = regime.epoch(np.random.default_rng([train.seed, epoch]))
    for done, (rows, outcomes) in enumerate(batches, epoch * regime.batches + 1):
        _require_finite(model.train_on_batch(rows, outcomes))
        if averaging:
            # Early on, a shorter memory forgets the random start.
            rate = max(1 - averaging, 9 / (done + 8))
            for average, latest in zip(progress.average, model.get_weights(), strict=True):
                average += (rate * (latest - average)).astype(average.dtype)
        hooks.on_batch(done, train.epochs * regime.batches)
    if not averaging:
        progress.average = model.get_weights()


def _score(regime: Regime, train: TrainConfig) -> Epoch:
    samples = regime.monitor()
    losses = {
        split: loss_of(outputs, examples=regime.examples, origins=origins, train=train)
        for split, (origins, outputs) in samples.items()
    }
    origins, outputs = samples["validation"]
    _require_finite(sum(losses.values()))
    return Epoch(
        train_loss=losses["train"],
        validation_loss=losses["validation"],
        penalty=sum(float(penalty) for penalty in regime.model.losses),
        criterion=criterion_of(outputs, examples=regime.examples, origins=origins, train=train),
        learning_rate=float(keras.ops.convert_to_numpy(regime.model.optimizer.learning_rate)),
    )


def _require_finite(loss: float) -> None:
    if not np.isfinite(loss):
        raise UserError(
            "The loss turned NaN or infinite, so nothing was written. Lower the model's "
            "learning_rate, and look for bad rows with pastcast audit."
        )
