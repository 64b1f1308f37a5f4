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
from pastcast.trainer.models.networks.fitting.precision import is_half, round_to_half
from pastcast.trainer.models.networks.fitting.regimes import Regime
from pastcast.trainer.models.networks.fitting.stepping import AveragingAdam, Stepper, stepper

if TYPE_CHECKING:
    from pastcast.trainer.models.networks.settings import NetworkSettings

REFIT_EPOCHS, REFIT_RATE = 2, 0.25
COST_OF_ROUNDING = 1e-3  # the most by which half precision may worsen the validation criterion


def run_epochs(regime: Regime, train: TrainConfig, hooks: Hooks) -> Progress:
    """Leaves the best epoch's weights in the regime's model."""
    model, settings = regime.model, regime.settings
    steps = _start(model, settings, train, rate=settings.learning_rate)
    resumes = hooks.checkpoint if hooks.checkpoint and hooks.checkpoint.exists() else None
    progress = load_checkpoint(resumes, model) if resumes else Progress(model.get_weights())
    while (
        len(progress.history) < train.epochs
        and progress.epochs_since_gain(settings.least_gain) < settings.patience
    ):
        _train_epoch(regime, steps, train, hooks, epoch=len(progress.history))
        latest = model.get_weights()
        _take_average(model)
        progress.history.append(_score(regime, train))
        if progress.epochs_since_best == 0:
            progress.best = model.get_weights()
        elif progress.epochs_since_best % settings.plateau == 0:
            model.optimizer.learning_rate = progress.history[-1].learning_rate / 2
        hooks.on_epoch(progress.history, model)
        model.set_weights(latest)
        if hooks.checkpoint:
            save_checkpoint(hooks.checkpoint, model, progress)
    _keep_best(regime, progress, train)
    return progress


def train_further(regime: Regime, train: TrainConfig) -> None:
    """A little more, and gently, since no rows are left to say when to stop."""
    model, rate = regime.model, REFIT_RATE * regime.settings.learning_rate
    was_half, steps = is_half(model), _start(model, regime.settings, train, rate=rate)
    for epoch in range(REFIT_EPOCHS):
        _train_epoch(regime, steps, train, Hooks(), epoch=epoch)
    _take_average(model)
    if was_half:
        round_to_half(model)


def _start(
    model: keras.Model, settings: "NetworkSettings", train: TrainConfig, *, rate: float
) -> Stepper:
    adam = AveragingAdam(
        rate,
        averaging=settings.averaging,
        # Keras' Adam with a weight decay is AdamW.
        weight_decay=settings.weight_decay if settings.optimizer == "adamw" else None,
        global_clipnorm=settings.clip_norm,
    )
    return stepper(model, adam, keras_loss(train))


def _train_epoch(
    regime: Regime, steps: Stepper, train: TrainConfig, hooks: Hooks, *, epoch: int
) -> None:
    done = epoch * regime.batches
    for rows, outcomes in regime.epoch(np.random.default_rng([train.seed, epoch])):
        _require_finite(steps(rows, outcomes))
        done += len(rows)
        hooks.on_batch(done, train.epochs * regime.batches)


def _take_average(model: keras.Model) -> None:
    for average, weight in model.optimizer.pairs():
        weight.assign(keras.ops.copy(average))  # JAX frees a buffer that a weight gives up


def _keep_best(regime: Regime, progress: Progress, train: TrainConfig) -> None:
    """In half precision, unless a series is so regular that this shows in the errors."""
    regime.model.set_weights(progress.best)
    round_to_half(regime.model)
    best, rounded = progress.history[progress.best_epoch - 1], _score(regime, train)
    if rounded.criterion > best.criterion + COST_OF_ROUNDING * abs(best.criterion):
        regime.model.set_weights(progress.best)
    else:  # the curves show the losses of what is kept
        losses = rounded.model_dump(include={"train_loss", "validation_loss"})
        progress.history[progress.best_epoch - 1] = best.model_copy(update=losses)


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
