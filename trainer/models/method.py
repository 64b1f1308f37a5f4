"""What a way of forecasting offers, and what a fit is given and gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from pastcast.arrays import Array
from pastcast.config.schema import TrainConfig
from pastcast.forecasting.forecaster import Forecaster
from pastcast.formats.manifest import Epoch, Network, Split
from pastcast.trainer.features.dataset import Dataset
from pastcast.trainer.task.task import Task


@dataclass(frozen=True)
class Hooks:
    # Called with the batches done, and the most that there can be.
    on_batch: Callable[[int, int], None] = lambda done, total: None
    # Called with the history so far, while the Keras model holds the weights just scored.
    on_epoch: Callable[[list[Epoch], Any], None] = lambda history, model: None
    checkpoint: Path | None = None  # written after each epoch, and resumed from if it exists


@dataclass(frozen=True)
class Context:
    train: TrainConfig
    others: Mapping[str, Forecaster] = field(default_factory=dict)  # those fitted before, by name
    networks: tuple[str, ...] = ()  # those of them that are not baselines
    hooks: Hooks = field(default_factory=Hooks)


@dataclass(frozen=True)
class Stretch:
    """A way to run a network on rows that a diagnosis has altered."""

    run: Callable[..., Array]  # from [stretch, row, input] and states to [stretch, output row, ...]
    length: int
    offsets: Array  # of the last outputs that count, from a stretch's end
    # Of a stateful network: from ascending rows to each layer's state [row, unit] before them.
    states: Callable[[Array], list[Array]] = lambda rows: []


@dataclass(frozen=True)
class Fit:
    forecaster: Forecaster  # not yet calibrated
    summary: Network | None = None  # None for a baseline
    calibrates: bool = True  # False for a formula, which is to be beaten as it stands
    # The origins that the learning curves were scored on, and the outputs there.
    monitored: Callable[[], dict[Split, tuple[Array, Array]]] | None = None
    stretches: tuple[Stretch, ...] = ()  # the cheapest first, and the whole window last


class Method:
    """A baseline, or a kind of model with its settings."""

    combines_others: ClassVar[bool] = False  # and so is fitted after them

    def needs_keras(self, task: Task) -> bool:
        return False

    def check(self, dataset: Dataset, name: str) -> None:
        """Raises what can be foreseen before any training."""

    def fit(self, dataset: Dataset, context: Context) -> Fit | None:
        """A function of training and validation rows. None where a baseline does not apply."""
        raise NotImplementedError

    def refit(self, forecaster: Forecaster, task: Task, context: Context) -> Forecaster:
        """The forecaster after learning from all of a task's rows, with the same choices."""
        return forecaster

    def refit_in_a_build(self, forecaster: Forecaster, task: Task, context: Context) -> Forecaster:
        """The same where the task still has every row, unlike that of an update."""
        return self.refit(forecaster, task, context)
