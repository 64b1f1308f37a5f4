"""The kind `pretrained`: the shipped network, as it is or fine-tuned on the user's rows."""

from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from pastcast.arrays import Array
from pastcast.config.models import ModelSettings
from pastcast.config.schema import TrainConfig
from pastcast.errors import UserError
from pastcast.forecasting.forecaster import Forecaster
from pastcast.forecasting.models.step_network import StepNetwork
from pastcast.formats.features import needed
from pastcast.formats.manifest import Epoch, Network
from pastcast.trainer.features.covariates import calendar_rows
from pastcast.trainer.features.dataset import Dataset, Examples
from pastcast.trainer.features.describing import Reading, bounded
from pastcast.trainer.features.effects import Effect, fit_effect
from pastcast.trainer.models.method import Context, Fit, Method
from pastcast.trainer.models.networks.fitting import tuning
from pastcast.trainer.models.networks.fitting.objective import loss_of
from pastcast.trainer.models.pretrained.description import described, untuned
from pastcast.trainer.models.pretrained.inputs import COVARIATES
from pastcast.trainer.models.pretrained.shipped import shipped_layers, shipped_network
from pastcast.trainer.task.origins import at_random
from pastcast.trainer.task.task import Task

ORIGINS_PER_BATCH, FEWEST_BATCHES, BATCHES_PER_EPOCH = 12, 20, 25
# Training origins times targets. Below this, tuning gains nothing: see docs/benchmarks.md.
WORTH_TUNING = 1500
# Tuning on from tuned weights overfits, so a refit goes only this share of the way.
REFIT_SHARE = 0.2
PREFERRED = 0.99  # a factor is the usual effect, so anything else must beat it by 1%
PAST_GAIN = 3.0
MONITORED_ENTRIES = 4000


class Pretrained(ModelSettings, Method):
    fine_tune: bool | None = None  # by default, where there are rows enough for that to pay
    learning_rate: PositiveFloat = 8e-5
    batches: PositiveInt | None = None

    def needs_keras(self, task: Task) -> bool:
        plan = task.plan
        pays = len(task.origins["train"]) * len(plan.targets) >= WORTH_TUNING
        pays |= bool(plan.columns or plan.column_changes or plan.static)  # only tuning reads these
        wanted = pays or bool(self.batches) if self.fine_tune is None else self.fine_tune
        return wanted and task.can_train

    def check(self, dataset: Dataset, name: str) -> None:
        if dataset.task.plan.lookahead:
            raise UserError(
                f"Model {name} forecasts a series from its past, and a label column is no input. "
                "Give it another kind, such as stacked-lstm."
            )

    def fit(self, dataset: Dataset, context: Context) -> Fit:
        task, layers = dataset.task, shipped_layers()
        effects = [] if self.fine_tune is False else best_effects(dataset)
        forecaster = untuned(described(dataset.signals, effects))
        history = [_scored(forecaster, task, context.train)] if task.can_train else []
        if self.needs_keras(task):
            from pastcast.conversion.networks import summarise, to_network
            from pastcast.trainer.models.pretrained.network import in_keras

            covariates = _covariates(dataset)
            examples = Examples(task, described(dataset.signals, effects, covariates))
            model = in_keras(shipped_network().graph, covariates=len(covariates))
            start = self._tune(model, examples, context)
            validation = tuning.Sample.of(examples, task.origins["validation"])
            if tuning.keep_best_share(model, validation, start=start):
                forecaster = Forecaster(examples.description, StepNetwork(to_network(model)))
                history.append(_scored(forecaster, task, context.train, self.learning_rate))
                layers = summarise(model)
        summary = Network(
            kind=self.kind,
            mode="steps",
            parameters=sum(layer.parameters for layer in layers),
            layers=layers,
            history=history,
            best_epoch=len(history),
        )
        return Fit(forecaster, summary)

    def refit_in_a_build(self, forecaster: Forecaster, task: Task, context: Context) -> Forecaster:
        """The regression gains from the newest holidays. A second tuning gains nothing."""
        if self.fine_tune is False or not (
            effects := best_effects(dataset := Dataset.as_planned(task))
        ):
            return forecaster
        old, new = forecaster.description, described(dataset.signals, effects)
        steps = [
            [*own, *(x for x in tuned if x.port == COVARIATES)]
            for own, tuned in zip(new.inputs.steps, old.inputs.steps, strict=True)
        ]
        inputs = new.inputs.model_copy(update={"steps": steps})
        both = forecaster.described(graph=old.graph | new.graph, inputs=inputs, frame=new.frame)
        return both.described(graph=needed(both.description.graph, both.description.outputs))

    def refit(self, forecaster: Forecaster, task: Task, context: Context) -> Forecaster:
        if self.fine_tune is False:
            return forecaster
        from pastcast.conversion.networks import keras_model, to_network
        from pastcast.trainer.models.pretrained.network import in_keras

        before = forecaster.model.networks["model"]
        if not before.trained and before.digest != shipped_network().digest:
            raise UserError(
                "The forecast comes from an earlier pastcast's pretrained network, which this one "
                "cannot tune. Leave out --refit, or build again."
            )
        model = keras_model(before.trained) if before.trained else in_keras(before.graph)
        start = self._tune(model, Examples(task, forecaster.description), context)
        tuning.mix(model, start=start, tuned=model.get_weights(), share=REFIT_SHARE)
        return replace(forecaster, model=StepNetwork(to_network(model)))

    def _tune(self, model: Any, examples: Examples, context: Context) -> list[Array]:
        """Gives the weights that it started from."""
        task, train, start = examples.task, context.train, model.get_weights()
        suited = len(task.origins["train"]) * len(task.plan.targets) // ORIGINS_PER_BATCH
        batches = self.batches or min(max(suited, FEWEST_BATCHES), BATCHES_PER_EPOCH * train.epochs)
        origins = tuning.favouring_recent(examples)
        sample = tuning.Sample.of(examples, origins, entries=tuning.entries_for(batches))
        rate, hooks = self.learning_rate, context.hooks
        tuning.tune(model, sample, batches=batches, rate=rate, seed=train.seed, hooks=hooks)
        return list(start)


def _scored(forecaster: Forecaster, task: Task, train: TrainConfig, rate: float = 0) -> Epoch:
    examples = Examples(task, forecaster.description)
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


def best_effects(dataset: Dataset) -> list[Effect | None]:
    """For each target: factors, shifts or nothing, whichever the untuned network does best with.

    Training rows count too, since a rare promotion may not fall among those of validation.
    """
    task, signals = dataset.task, dataset.signals
    factors, shifts = (
        [fit_effect(dataset, target, multiplies=multiplies) for target in signals.targets]
        for multiplies in (True, False)
    )
    if not any(factors + shifts) or not any(map(len, task.origins.values())):
        return []
    network = shipped_network()

    def loss(effects: list[Effect | None]) -> float:
        examples = Examples(task, described(signals, effects))
        periods = (origins for origins in task.origins.values() if len(origins))
        samples = (tuning.Sample.of(examples, x, entries=4096) for x in periods)
        # In logs, so that a few wild misses, which no effect explains, do not make the choice.
        return sum(float(np.log1p(sample.losses(network)).sum()) for sample in samples)

    factors = [factor or shift for factor, shift in zip(factors, shifts, strict=True)]
    losses = [loss(factors) * PREFERRED, loss(shifts), loss([]) / PREFERRED]
    return [factors, shifts, []][int(np.argmin(losses))]
