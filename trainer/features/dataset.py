"""A task with its features settled: what every model is fitted from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pastcast.arrays import Array
from pastcast.config.schema import ForecastConfig
from pastcast.forecasting.feed import Feed
from pastcast.formats.forecaster import Description
from pastcast.trainer.features import covariates
from pastcast.trainer.features.catalogue import window_inputs
from pastcast.trainer.features.choice import with_features
from pastcast.trainer.features.describing import Reading, Units, bounded, describe
from pastcast.trainer.features.limits import limits_of
from pastcast.trainer.features.scaling import TrainingScaler
from pastcast.trainer.features.signals import FAST_HALF_LIFE, Signals
from pastcast.trainer.task.task import Task

WARM_UP = 5 * FAST_HALF_LIFE  # rows until recent volatility has forgotten where it started


@dataclass(frozen=True)
class Examples:
    """A task as one model sees it. Methods take origins [origin] and steps [origin, step]."""

    task: Task
    description: Description

    @cached_property
    def feed(self) -> Feed:
        return Feed(self.task.history, self.description)

    def outcomes(self, origins: Array, steps: Array | None = None) -> Array:
        """In the units of the model's output, as [origin, step, target]."""
        return self.feed.framing(origins, steps).to_learn(self.task.actuals.actual(origins, steps))

    def weights(self, origins: Array, steps: Array | None = None) -> Array:
        return self.task.actuals.weights(origins, steps)


@dataclass(frozen=True)
class Dataset:
    task: Task
    signals: Signals

    @classmethod
    def of(cls, task: Task, forecast: ForecastConfig) -> "Dataset":
        return cls.as_planned(replace(task, plan=with_features(task, forecast)))

    @classmethod
    def as_planned(cls, task: Task) -> "Dataset":
        """With no features but those that the plan has already."""
        return cls(task, Signals(task.plan, task.layout, TrainingScaler(task), limits_of(task)))

    @cached_property
    def known(self) -> list[Reading]:
        """Row nodes of the user's known covariates."""
        return covariates.covariate_rows(self.signals, self.task, self.task.plan.known)

    @cached_property
    def static(self) -> list[Reading]:
        return covariates.covariate_rows(self.signals, self.task, self.task.plan.static)

    @cached_property
    def static_at_origin(self) -> list[Reading]:
        return [replace(x, values=bounded(x.values.past())) for x in self.static]

    @cached_property
    def past(self) -> list[Reading]:
        """The inputs of each row of a window."""
        return window_inputs(self.signals, [*self.known, *self.static])

    @cached_property
    def ahead(self) -> list[Reading]:
        """Step nodes of all that is known ahead. Empty where that is only the calendar."""
        known = [*self.known, *covariates.holiday_rows(self.signals)]
        if not known:
            return []
        calendar = covariates.calendar_rows(self.signals)
        calendar = [
            replace(reading, values=bounded(reading.values.ahead())) for reading in calendar
        ]
        return [*covariates.at_each_step(self.signals, known), *calendar]

    @property
    def starts_with_targets(self) -> bool:
        """Whether the first inputs are the targets, in the units of the output."""
        return (
            self.task.plan.features[:1] == ["target"] and not self.signals.transform.from_last_value
        )

    def describe(
        self,
        *,
        past: Sequence[Reading] = (),
        origin: Sequence[Sequence[Reading]] = (),
        steps: Sequence[Sequence[Reading]] = (),
    ) -> Description:
        """A model that reads up to the plan's window, and works in the plan's transform."""
        return describe(
            self.signals,
            Units.of_transform(self.signals),
            window=self.task.plan.window,
            past=past,
            origin=origin,
            steps=steps,
            growth=self._growth,
            fewest_rows=self.fewest_rows,
        )

    @cached_property
    def fewest_rows(self) -> int:
        """A window and time to warm up, but no more than validation had."""
        task = self.task
        behind = int(np.median(task.history.position[task.origins["validation"]])) + 1
        return min(task.plan.window + WARM_UP, behind)

    @cached_property
    def _growth(self) -> list[list[float]]:
        """A change grows with the steps ahead. Scaled by this, every step counts alike."""
        if not self.signals.transform.from_last_value or not self.task.can_train:
            return []
        examples = Examples(self.task, describe(self.signals, Units.of_transform(self.signals)))
        sample = self.task.training_sample
        lively = ~self.task.actuals.after(sample).flat
        lively |= ~lively.any(axis=0)
        sizes = (np.abs(examples.outcomes(sample)) * lively).sum(axis=0) / lively.sum(axis=0)
        growth: list[list[float]] = np.maximum(sizes, 0.1).tolist()
        return growth
