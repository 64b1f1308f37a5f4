"""A Keras network that reads a window of rows, and forecasts every step at once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from pastcast.arrays import Array
from pastcast.forecasting.decoding import STATISTICS
from pastcast.forecasting.feed import Feed
from pastcast.forecasting.forecaster import Forecaster, Model
from pastcast.formats.forecaster import ForecasterFolder, Mode, WindowNetworkRecord
from pastcast.trainer.models.networks import inference
from pastcast.trainer.models.networks.step_network import run_steps


@dataclass(frozen=True, eq=False)
class WindowNetwork(Model):
    network: Any  # from [batch, row, input] to [batch, step, target, statistic]
    mode: Mode
    state_key: str = ""  # of a stateful one; other weights have other states
    covariates: Any = None  # amends each step's statistics by what is known about that step
    every_step: Any = None  # the same weights with an output at each row, to carry the state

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

    def states_before(self, feed: Feed, rows: Array) -> dict[str, Array]:
        if not (key := self.state_key):
            return {}
        return {key: inference.states_before(self._stepper, feed, rows=rows, key=key)}

    @cached_property
    def _stepper(self) -> Any:
        return inference.with_explicit_state(self.network)

    def save(self, folder: ForecasterFolder) -> WindowNetworkRecord:
        self.network.save(folder.keras_path())
        if self.covariates is not None:
            self.covariates.save(folder.keras_path("covariates"))
        return WindowNetworkRecord(mode=self.mode, state_key=self.state_key)

    @classmethod
    def load(cls, folder: ForecasterFolder, members: Callable[[str], Forecaster]) -> Self:
        from pastcast.trainer.models.networks.fitting.device import prepare_device

        prepare_device()
        record = WindowNetworkRecord.model_validate(folder.record.model)
        amended = bool(folder.record.description.inputs.steps)
        covariates = folder.keras_model("covariates") if amended else None
        return cls(folder.keras_model(), record.mode, record.state_key, covariates)
