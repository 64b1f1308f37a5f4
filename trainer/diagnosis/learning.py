"""A network's losses at its chosen epoch, beside those of a constant output on the same rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pastcast.arrays import Array
from pastcast.config.schema import TrainConfig
from pastcast.decoding import QUANTILES
from pastcast.formats.manifest import Epoch, Split
from pastcast.trainer.fitting.loss import loss_of
from pastcast.trainer.fitting.network import FittedNetwork
from pastcast.trainer.problem import Problem


@dataclass(frozen=True)
class Learning:
    network: FittedNetwork
    train: TrainConfig
    # The samples that the learning curves were scored on, and the outputs there.
    origins: dict[Split, Array]
    outputs: dict[Split, Array]

    @classmethod
    def of(cls, network: FittedNetwork, train: TrainConfig) -> "Learning":
        samples = network.regime.monitor()
        origins = {split: sample[0] for split, sample in samples.items()}
        outputs = {split: sample[1] for split, sample in samples.items()}
        return cls(network, train, origins, outputs)

    @property
    def problem(self) -> Problem:
        return self.network.problem

    @property
    def chosen(self) -> Epoch:
        return self.network.record.history[self.network.record.best_epoch - 1]

    @property
    def gap(self) -> float:
        return percent_above(self.chosen.validation_loss, self.chosen.train_loss)

    @cached_property
    def baseline_gap(self) -> float:
        losses = {
            split: self.loss(np.broadcast_to(self._constant, own.shape), self.origins[split])
            for split, own in self.outputs.items()
        }
        return percent_above(losses["validation"], losses["train"])

    @property
    def penalty_share(self) -> float:
        penalty = self.chosen.penalty
        return penalty and 100 * penalty / (self.chosen.train_loss + penalty)

    @cached_property
    def variation(self) -> float:
        """How far the liveliest output moves between origins, as a share of the labels' spread."""
        labels = self.problem.labels(self.origins["train"])
        return float(self.outputs["train"].std(axis=0).max() / max(labels.std(), 1e-30))

    def loss(self, outputs: Array, origins: Array) -> float:
        return loss_of(outputs, problem=self.problem, origins=origins, train=self.train)

    @cached_property
    def _constant(self) -> Array:
        """The output [step, target, statistic] with the lowest loss on the training sample."""
        labels = self.problem.labels(self.origins["train"])
        weights = self.problem.weights(self.origins["train"]) + 1e-12
        levels = [0.5, *QUANTILES]
        constant = np.quantile(labels, levels, axis=0, weights=weights, method="inverted_cdf")
        if self.train.loss == "mse":
            constant[0] = np.average(labels, axis=0, weights=weights)
        return np.moveaxis(constant, 0, -1)


def percent_above(value: float, reference: float) -> float:
    """0 where the reference is 0, as it is for a series that never moved."""
    return 100 * (value / reference - 1) if reference > 0 else 0.0
