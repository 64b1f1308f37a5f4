"""A network that forecasts one step of one target from inputs computed for that step."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from pastcast.arrays import Array
from pastcast.forecasting.decoding import STATISTICS
from pastcast.forecasting.feed import Feed
from pastcast.forecasting.forecaster import Forecaster, Model
from pastcast.forecasting.models.linear import by_target
from pastcast.forecasting.network import Network
from pastcast.formats.forecaster import ForecasterFolder, StepNetworkRecord

ENTRIES_AT_ONCE = 8192


@dataclass(frozen=True, eq=False)
class StepNetwork(Model):
    network: Network  # from [batch, value] at each port to [batch, statistic]

    def outputs(self, feed: Feed, origins: Array) -> Array:
        return run_steps(self.network, feed, origins, ports=feed.ports)

    @property
    def networks(self) -> dict[str, Network]:
        return {"model": self.network}

    @property
    def record(self) -> StepNetworkRecord:
        return StepNetworkRecord()

    @classmethod
    def load(cls, folder: ForecasterFolder, members: Callable[[str], Forecaster]) -> Self:
        return cls(Network.load(folder, "model"))


def run_steps(
    network: Network, feed: Feed, origins: Array, *, ports: Callable[[Array, int], dict[str, Array]]
) -> Array:
    def compute(part: Array, target: int) -> Array:
        inputs = ports(part, target)
        outputs = network.predict(*(inputs[port] for port in network.ports))
        return outputs.reshape(len(part), -1, STATISTICS)

    return by_target(compute, feed, origins, at_once=ENTRIES_AT_ONCE)
