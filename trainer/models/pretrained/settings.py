"""The kind `pretrained`: the shipped network, as it is or fine-tuned on the user's rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from pastcast.config.models import ModelSettings
from pastcast.errors import UserError
from pastcast.formats.forecaster import Description
from pastcast.formats.manifest import Network
from pastcast.trainer.features import covariates
from pastcast.trainer.features.dataset import Dataset, Examples
from pastcast.trainer.features.describing import Reading, Units, bounded, describe
from pastcast.trainer.features.effects import Effect, fit_effect
from pastcast.trainer.features.expressions import constant
from pastcast.trainer.forecaster import Forecaster
from pastcast.trainer.models.method import Context, Fit, Method
from pastcast.trainer.models.networks.settings import summarise
from pastcast.trainer.models.networks.step_network import StepNetwork
from pastcast.trainer.models.pretrained.inputs import COVARIATES, seasonal_inputs
from pastcast.trainer.task.task import Task

FEWEST_ROWS = 4
ORIGINS_PER_BATCH, FEWEST_BATCHES, BATCHES_PER_EPOCH = 12, 20, 25
REFIT_SHARE = 0.7  # of the batches, and of what they change
PREFERRED = 0.99  # a factor is the usual effect, so a shift must beat it by 1%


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
        from pastcast.trainer.models.networks.fitting import tuning

        task = dataset.task
        examples = Examples(task, _describe(dataset))
        network = _shipped(examples)
        if self.fine_tune and task.can_train:
            effects = _best_effects(dataset, network)
            examples = Examples(task, _describe(dataset, effects, _covariates(dataset)))
            network = _shipped(examples)
            start = network.get_weights()
            self._tune(network, examples, context, amount=1, earliest=0.3)
            held_out = task.origins["validation"]
            validation = tuning.Sample.of(examples, held_out, entries=tuning.ENTRIES_TO_JUDGE)
            tuning.keep_best_share(network, validation, start=start)
        summary = Network(
            kind=self.kind,
            mode="steps",
            parameters=network.count_params(),
            layers=summarise(network),
        )
        return Fit(Forecaster(examples.description, StepNetwork(network)), summary)

    def refit(self, forecaster: Forecaster, task: Task, context: Context) -> Forecaster:
        from pastcast.trainer.models.networks.fitting import tuning

        assert isinstance(forecaster.model, StepNetwork)
        examples, start = (
            Examples(task, forecaster.description),
            forecaster.model.network.get_weights(),
        )
        network = _shipped(examples)
        if all(map(np.array_equal, start, network.get_weights())):
            return forecaster  # tuning was not asked for, or did not help
        network.set_weights(start)
        self._tune(network, examples, context, amount=REFIT_SHARE, earliest=0.1)
        tuning.mix(network, start=start, tuned=network.get_weights(), share=REFIT_SHARE)
        return replace(forecaster, model=StepNetwork(network))

    def _tune(
        self, network: Any, examples: Examples, context: Context, *, amount: float, earliest: float
    ) -> None:
        from pastcast.trainer.models.networks.fitting import tuning

        task, train = examples.task, context.train
        suited = len(task.origins["train"]) * len(task.plan.targets) // ORIGINS_PER_BATCH
        batches = self.batches or min(max(suited, FEWEST_BATCHES), BATCHES_PER_EPOCH * train.epochs)
        batches = max(round(batches * amount), 1)
        origins = tuning.favouring_recent(examples, earliest=earliest)
        entries = min(batches * tuning.BATCH, tuning.MOST_ENTRIES)
        sample = tuning.Sample.of(examples, origins, entries=entries)
        rate, hooks = self.learning_rate, context.hooks
        tuning.tune(network, sample, batches=batches, rate=rate, seed=train.seed, hooks=hooks)


def _shipped(examples: Examples) -> Any:
    from pastcast.trainer.models.pretrained.network import load_weights, step_network

    ports = examples.feed.ports(np.zeros(1, int), 0, np.zeros((1, 1), int))
    network = step_network({port: values.shape[1] for port, values in ports.items()})
    load_weights(network)
    return network


def _describe(
    dataset: Dataset, effects: Sequence[Effect | None] = (), others: Sequence[Reading] = ()
) -> Description:
    plan, targets = dataset.task.plan, dataset.signals.targets
    season, long_season = (*plan.cycles, None, None)[:2]
    steps, frames = [], []
    for target, effect in zip(targets, effects or [None] * len(targets), strict=True):
        values = effect.removed(target.unfilled) if effect else target.unfilled
        inputs = seasonal_inputs(
            values, season=season, long_season=long_season, within=plan.most_rows
        )
        anchor, scale = inputs.anchor, inputs.scale
        frames.append(effect.restored(anchor=anchor, scale=scale) if effect else (anchor, scale))
        readings = [Reading(port, x, "recent values", port) for port, x in inputs.ports.items()]
        flags = [Reading(x.name, constant(x is target), "the target") for x in targets]
        told = [*others, *flags] if effects and len(targets) > 1 else others
        steps.append([*readings, *(replace(reading, port=COVARIATES) for reading in told)])
    anchors, scales = zip(*frames, strict=True)
    return describe(dataset.signals, Units(anchors, scales), steps=steps, fewest_rows=FEWEST_ROWS)


def _covariates(dataset: Dataset) -> list[Reading]:
    """Step nodes of all but the target's own past."""
    plan = dataset.task.plan
    calendar = covariates.calendar_rows(dataset.signals)
    readings = dataset.ahead or [replace(x, values=bounded(x.values.ahead())) for x in calendar]
    readings = [*readings, *(replace(x, values=bounded(x.values.past())) for x in dataset.static)]
    for reading in dataset.past:
        if reading.group in (*plan.columns, *plan.column_changes):
            latest = reading.values.past()
            surprise = latest - reading.values.past(span=plan.window, within=plan.most_rows)
            readings += [replace(reading, values=bounded(x / 2)) for x in (latest, surprise)]
    return readings


def _best_effects(dataset: Dataset, network: Any) -> list[Effect | None]:
    """For each target: factors, shifts or nothing, whichever the untuned network does best with.

    Training rows count too, since a rare promotion may not fall among those of validation.
    """
    from pastcast.trainer.models.networks.fitting.tuning import ENTRIES_TO_JUDGE, Sample

    task, targets = dataset.task, dataset.signals.targets
    factors, shifts = (
        [fit_effect(dataset, target, multiplies=multiplies) for target in targets]
        for multiplies in (True, False)
    )
    nothing: list[Effect | None] = [None] * len(targets)
    if not any(shifts):
        return nothing

    def loss(effects: list[Effect | None]) -> float:
        examples = Examples(task, _describe(dataset, effects))
        samples = (
            Sample.of(examples, x, entries=ENTRIES_TO_JUDGE // 2) for x in task.origins.values()
        )
        return sum(sample.loss(network) for sample in samples)

    factors = [factor or shift for factor, shift in zip(factors, shifts, strict=True)]
    losses = [loss(nothing), loss(factors) * PREFERRED, loss(shifts)]
    return [nothing, factors, shifts][int(np.argmin(losses))]
