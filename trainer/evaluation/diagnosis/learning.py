"""A network's losses at its chosen epoch, beside those of a constant output on the same rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pastcast.arrays import Array
from pastcast.config.schema import TrainConfig
from pastcast.forecasting.decoding import QUANTILES
from pastcast.formats.manifest import Epoch, Network, Split
from pastcast.trainer.features.dataset import Dataset, Examples
from pastcast.trainer.models.method import Fit
from pastcast.trainer.models.networks.fitting.objective import loss_of
from pastcast.trainer.task.origins import at_random
from pastcast.trainer.task.task import Task

SAMPLED_OUTCOMES = 30_000


@dataclass(frozen=True)
class Learning:
    dataset: Dataset
    fit: Fit
    train: TrainConfig
    # A sample of training and of validation origins, and the outputs there.
    origins: dict[Split, Array]
    outputs: dict[Split, Array]

    @classmethod
    def of(cls, dataset: Dataset, fit: Fit, train: TrainConfig) -> "Learning":
        task = dataset.task
        if fit.monitored:
            samples = fit.monitored()
        else:
            count = max(SAMPLED_OUTCOMES // (task.plan.horizon * len(task.plan.targets)), 16)
            chosen = {split: at_random(origins, count) for split, origins in task.origins.items()}
            samples = {
                k: (at, fit.forecaster.outputs(task.history, at).values) for k, at in chosen.items()
            }
        origins = {split: sample[0] for split, sample in samples.items()}
        outputs = {split: sample[1] for split, sample in samples.items()}
        return cls(dataset, fit, train, origins, outputs)

    @property
    def task(self) -> Task:
        return self.dataset.task

    @cached_property
    def examples(self) -> Examples:
        return Examples(self.task, self.fit.forecaster.description)

    @property
    def summary(self) -> Network:
        assert self.fit.summary is not None
        return self.fit.summary

    @property
    def chosen(self) -> Epoch:
        return self.summary.history[self.summary.best_epoch - 1]

    @cached_property
    def gap(self) -> float:
        return self._gap(self.outputs)

    @cached_property
    def baseline_gap(self) -> float:
        return self._gap(
            {k: np.broadcast_to(self._constant, x.shape) for k, x in self.outputs.items()}
        )

    def _gap(self, outputs: dict[Split, Array]) -> float:
        losses = {split: self.loss(outputs[split], self.origins[split]) for split in outputs}
        return percent_above(losses["validation"], losses["train"])

    @property
    def penalty_share(self) -> float:
        penalty = self.chosen.penalty if self.summary.history else 0.0
        return penalty and 100 * penalty / (self.chosen.train_loss + penalty)

    @cached_property
    def variation(self) -> float:
        """How far the liveliest output moves between origins, beside how far the outcomes do."""
        outcomes = self.examples.outcomes(self.origins["train"])
        return float(self.outputs["train"].std(axis=0).max() / max(outcomes.std(), 1e-30))

    def loss(self, outputs: Array, origins: Array) -> float:
        return loss_of(outputs, examples=self.examples, origins=origins, train=self.train)

    @cached_property
    def _constant(self) -> Array:
        """The output [step, target, statistic] with the lowest loss on the training sample."""
        outcomes = self.examples.outcomes(self.origins["train"])
        weights = self.examples.weights(self.origins["train"]) + 1e-12
        levels = [0.5, *QUANTILES]
        constant = np.quantile(outcomes, levels, axis=0, weights=weights, method="inverted_cdf")
        if self.train.loss == "mse":
            constant[0] = np.average(outcomes, axis=0, weights=weights)
        return np.moveaxis(constant, 0, -1)


def percent_above(value: float, reference: float) -> float:
    """0 where the reference is 0, as it is for a series that never moved."""
    return 100 * (value / reference - 1) if reference > 0 else 0.0
