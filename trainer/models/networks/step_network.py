"""A Keras network that forecasts one step of one target from inputs computed for that step."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from pastcast.arrays import Array
from pastcast.forecasting.decoding import STATISTICS
from pastcast.forecasting.feed import Feed
from pastcast.forecasting.forecaster import Forecaster, Model
from pastcast.forecasting.models.linear import by_target
from pastcast.formats.forecaster import ForecasterFolder, StepNetworkRecord

ENTRIES_AT_ONCE = 8192


@dataclass(frozen=True, eq=False)
class StepNetwork(Model):
    network: Any  # from [batch, value] at each port to [batch, statistic]

    def outputs(self, feed: Feed, origins: Array) -> Array:
        return run_steps(self.network, feed, origins, ports=feed.ports)

    def save(self, folder: ForecasterFolder) -> StepNetworkRecord:
        self.network.save(folder.keras_path())
        return StepNetworkRecord()

    @classmethod
    def load(cls, folder: ForecasterFolder, members: Callable[[str], Forecaster]) -> Self:
        from pastcast.trainer.models.networks.fitting.device import prepare_device

        prepare_device()
        return cls(folder.keras_model())


def run_steps(
    network: Any, feed: Feed, origins: Array, *, ports: Callable[[Array, int], dict[str, Array]]
) -> Array:
    """The network's inputs are a list, and each is named after its port."""

    def compute(part: Array, target: int) -> Array:
        inputs = ports(part, target)
        # Eagerly: tracing so few layers would take longer than it saves.
        outputs = network([inputs[port.name] for port in network.inputs])
        return np.asarray(outputs).reshape(len(part), -1, STATISTICS)

    return by_target(compute, feed, origins, at_once=ENTRIES_AT_ONCE)
