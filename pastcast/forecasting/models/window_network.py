"""A network that reads a window of rows, and forecasts every step at once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from pastcast.arrays import Array
from pastcast.forecasting.decoding import STATISTICS
from pastcast.forecasting.feed import Feed
from pastcast.forecasting.forecaster import Forecaster, Model
from pastcast.forecasting.models import inference
from pastcast.forecasting.models.step_network import run_steps
from pastcast.forecasting.network import Network
from pastcast.formats.forecaster import ForecasterFolder, Mode, WindowNetworkRecord


@dataclass(frozen=True, eq=False)
class WindowNetwork(Model):
    network: Network  # from [batch, row, input] to [batch, step, target, statistic]
    mode: Mode
    memory: str = ""  # the state key of a stateful one; other weights have other states
    covariates: Network | None = None  # amends each step by what is known about it
    every_step: Network | None = None  # the same with an output at each row; never stored

    def outputs(self, feed: Feed, origins: Array) -> Array:
        base = self.from_windows(feed, origins)
        if self.covariates is None:
            return base

        def with_base(part: Array, target: int) -> dict[str, Array]:
            statistics = base[np.searchsorted(origins, part), :, target]
            return {"base": statistics.reshape(-1, STATISTICS)} | feed.ports(part, target)

        return run_steps(self.covariates, feed, origins, ports=with_base)

    def from_windows(self, feed: Feed, origins: Array) -> Array:
        if self.mode == "stateful":
            return inference.replayed(self._stepper, feed, rows=origins, key=self.state_key)[0]
        if self.every_step is not None:
            return inference.carried(self.every_step, feed, origins=origins)
        return inference.by_windows(self.network, feed, origins=origins)

    @property
    def state_key(self) -> str:
        return self.memory

    def states_before(self, feed: Feed, rows: Array) -> dict[str, Array]:
        if not (key := self.state_key):
            return {}
        return {key: inference.states_before(self._stepper, feed, rows=rows, key=key)}

    @cached_property
    def _stepper(self) -> Network:
        return inference.with_explicit_state(self.network.graph)

    @property
    def networks(self) -> dict[str, Network]:
        return {"model": self.network} | (
            {"covariates": self.covariates} if self.covariates else {}
        )

    @property
    def record(self) -> WindowNetworkRecord:
        return WindowNetworkRecord(mode=self.mode, state_key=self.state_key)

    @classmethod
    def load(cls, folder: ForecasterFolder, members: Callable[[str], Forecaster]) -> Self:
        record = WindowNetworkRecord.model_validate(folder.record.model)
        amended = bool(folder.record.description.inputs.steps)
        covariates = Network.load(folder, "covariates") if amended else None
        return cls(Network.load(folder, "model"), record.mode, record.state_key, covariates)
