"""The kind `pretrained`: the shipped network, as it is or fine-tuned on the user's rows."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from pastcast.arrays import Array
from pastcast.config.models import ModelSettings
from pastcast.config.schema import TrainConfig
from pastcast.errors import UserError
from pastcast.forecasting.forecaster import Forecaster
from pastcast.formats.manifest import Epoch, Network
from pastcast.trainer.features.covariates import calendar_rows
from pastcast.trainer.features.dataset import Dataset, Examples
from pastcast.trainer.features.describing import CALENDAR, Reading, bounded
from pastcast.trainer.features.effects import Effect, fit_effect
from pastcast.trainer.models.method import Context, Fit, Method
from pastcast.trainer.models.networks.fitting import tuning
from pastcast.trainer.models.networks.fitting.objective import loss_of
from pastcast.trainer.models.networks.settings import summarise
from pastcast.trainer.models.networks.step_network import StepNetwork
from pastcast.trainer.models.pretrained.description import described, untuned
from pastcast.trainer.models.pretrained.inputs import COVARIATES
from pastcast.trainer.task.origins import at_random
from pastcast.trainer.task.task import Task

ORIGINS_PER_BATCH, FEWEST_BATCHES, BATCHES_PER_EPOCH = 12, 20, 25
REFIT_BATCHES = 0.7  # as a share of the first tuning's
PREFERRED = 0.99  # a factor is the usual effect, so anything else must beat it by 1%
PAST_GAIN = 3.0
MONITORED_ENTRIES = 4000


class Pretrained(ModelSettings, Method):
    fine_tune: bool = True
    learning_rate: PositiveFloat = 4e-5
    batches: PositiveInt | None = None

    def check(self, dataset: Dataset, name: str, exportable: Callable[[Any], None]) -> None:
        if dataset.task.plan.lookahead:
            raise UserError(
                f"Model {name} forecasts a series from its past, and a label column is no input. "
                "Give it another kind, such as stacked-lstm."
            )

    def fit(self, dataset: Dataset, context: Context) -> Fit:
        task, signals = dataset.task, dataset.signals
        tunes = self.fine_tune and task.can_train
        effects = _best_effects(dataset) if self.fine_tune else []
        forecaster = untuned(described(signals, effects, _covariates(dataset) if tunes else []))
        examples, network = Examples(task, forecaster.description), _network(forecaster)
        history = [_scored(forecaster, examples, context.train)] if task.can_train else []
        if tunes:
            start = network.get_weights()
            self._tune(network, examples, context, amount=1)
            validation = tuning.Sample.of(examples, task.origins["validation"])
            if tuning.keep_best_share(network, validation, start=start):
                history.append(_scored(forecaster, examples, context.train, self.learning_rate))
        summary = Network(
            kind=self.kind,
            mode="steps",
            parameters=network.count_params(),
            layers=summarise(network),
            history=history,
            best_epoch=len(history),
        )
        return Fit(forecaster, summary)

    def refit(self, forecaster: Forecaster, task: Task, context: Context) -> Forecaster:
        """Tuning on from the tuned weights overfits. So it starts afresh, goes as far as the
        first tuning was allowed to, and is averaged with that.
        """
        inputs = forecaster.description.inputs.steps[0]
        if not task.can_train or all(x.port != COVARIATES or x.group == CALENDAR for x in inputs):
            return forecaster  # it reads the newest rows anyway, and only covariates gain from more
        refitted, before = untuned(forecaster.description), _network(forecaster).get_weights()
        network = _network(refitted)
        shipped = network.get_weights()
        if not (allowed := _distance(before, shipped)):
            return forecaster  # validation spoke against tuning
        self._tune(network, Examples(task, forecaster.description), context, amount=REFIT_BATCHES)
        tuned = network.get_weights()
        share = allowed / max(_distance(tuned, shipped), allowed)
        tuning.mix(network, start=shipped, tuned=tuned, share=share)
        tuning.mix(network, start=before, tuned=network.get_weights(), share=0.5)
        return refitted

    def _tune(self, network: Any, examples: Examples, context: Context, *, amount: float) -> None:
        task, train = examples.task, context.train
        suited = len(task.origins["train"]) * len(task.plan.targets) // ORIGINS_PER_BATCH
        batches = self.batches or min(max(suited, FEWEST_BATCHES), BATCHES_PER_EPOCH * train.epochs)
        batches = max(round(batches * amount), 1)
        origins = tuning.favouring_recent(examples)
        sample = tuning.Sample.of(examples, origins, entries=tuning.entries_for(batches))
        rate, hooks = self.learning_rate, context.hooks
        tuning.tune(network, sample, batches=batches, rate=rate, seed=train.seed, hooks=hooks)


def _network(forecaster: Forecaster) -> Any:
    assert isinstance(forecaster.model, StepNetwork)
    return forecaster.model.network


def _distance(weights: list[Array], others: list[Array]) -> float:
    return math.hypot(*(np.linalg.norm(a - b) for a, b in zip(weights, others, strict=True)))


def _scored(
    forecaster: Forecaster, examples: Examples, train: TrainConfig, rate: float = 0
) -> Epoch:
    steps, targets = examples.feed.output_shape
    losses = []
    for origins in examples.task.origins.values():
        sample = at_random(origins, max(MONITORED_ENTRIES // (steps * targets), 8))
        outputs = forecaster.model.outputs(examples.feed, sample)
        losses.append(loss_of(outputs, examples=examples, origins=sample, train=train))
    return Epoch(
        train_loss=losses[0],
        validation_loss=losses[1],
        penalty=0,
        criterion=losses[1],
        learning_rate=rate,
    )


def _covariates(dataset: Dataset) -> list[Reading]:
    """Step nodes of all but the target's own past."""
    plan, calendar = dataset.task.plan, calendar_rows(dataset.signals)
    readings = dataset.ahead or [replace(x, values=bounded(x.values.ahead())) for x in calendar]
    readings = [*readings, *dataset.static_at_origin]
    past = [x for x in dataset.past if x.group in (*plan.columns, *plan.column_changes)]
    for reading in past:
        # No regression goes before these, so they must be learnt quickly, unless they are many.
        values = reading.values * (PAST_GAIN / len(past) ** 0.5)
        surprise = values.past() - values.past(span=plan.window, within=plan.most_rows)
        readings += [
            replace(reading, values=bounded(values.past())),
            Reading(f"{reading.name} against its mean", bounded(surprise), reading.group),
        ]
    return readings


def _best_effects(dataset: Dataset) -> list[Effect | None]:
    """For each target: factors, shifts or nothing, whichever the untuned network does best with.

    Training rows count too, since a rare promotion may not fall among those of validation.
    """
    task, signals = dataset.task, dataset.signals
    factors, shifts = (
        [fit_effect(dataset, target, multiplies=multiplies) for target in signals.targets]
        for multiplies in (True, False)
    )
    if not any(shifts):
        return []
    network = _network(untuned(described(signals)))

    def loss(effects: list[Effect | None]) -> float:
        examples = Examples(task, described(signals, effects))
        periods = (origins for origins in task.origins.values() if len(origins))
        return sum(tuning.Sample.of(examples, x, entries=4096).loss(network) for x in periods)

    factors = [factor or shift for factor, shift in zip(factors, shifts, strict=True)]
    losses = [loss(factors) * PREFERRED, loss(shifts), loss([])]
    return [factors, shifts, []][int(np.argmin(losses))]
