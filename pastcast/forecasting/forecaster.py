"""The one path to a forecast: inputs, a model and its calibration, saved and loaded whole."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, reduce
from operator import or_
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple, Self

import numpy as np

from pastcast.arrays import Array
from pastcast.errors import UserError
from pastcast.forecasting import decoding
from pastcast.forecasting.feed import Feed, Framing, Limits
from pastcast.forecasting.network import Network
from pastcast.forecasting.rows import states_before
from pastcast.formats.features import Lookback
from pastcast.formats.forecaster import Description, ForecasterFolder, ForecasterRecord, ModelRecord
from pastcast.formats.history import History

# By the `type` of a stored model. They are named, since each imports this module.
MODELS = {
    "linear": "linear:Linear",
    "trees": "trees:Trees",
    "smoothing": "smoothing:Smoothing",
    "window-network": "window_network:WindowNetwork",
    "step-network": "step_network:StepNetwork",
    "blend": "blend:Blend",
}


@dataclass(frozen=True)
class Forecast:
    """In the targets' own units."""

    point: Array  # [origin, step, target]
    quantiles: Array | None = None  # [origin, step, target, quantile]

    @property
    def expected(self) -> Array:
        return decoding.expected_value(point=self.point, quantiles=self.quantiles)

    def part(self, origins: Any) -> "Forecast":
        bands = None if self.quantiles is None else self.quantiles[origins]
        return Forecast(self.point[origins], bands)


class Outputs(NamedTuple):
    """A model's, at some origins, with what they stand for."""

    values: Array  # [origin, step, target, statistic]
    framing: Framing
    limits: Limits


class Model(ABC):
    """What networks, baselines and blends share."""

    @abstractmethod
    def outputs(self, feed: Feed, origins: Array) -> Array:
        """[origin, step, target, statistic] in the frame: the point alone, or all eight.

        origins [origin], ascending
        """

    @property
    @abstractmethod
    def record(self) -> ModelRecord:
        """What is stored of it, beside its arrays and its networks."""

    @property
    def arrays(self) -> dict[str, Array]:
        return {name: x for name, x in vars(self).items() if isinstance(x, np.ndarray)}

    @property
    def networks(self) -> dict[str, Network]:
        return {}

    @classmethod
    @abstractmethod
    def load(cls, folder: ForecasterFolder, members: Callable[[str], "Forecaster"]) -> Self: ...

    @property
    def members(self) -> dict[str, "Forecaster"]:
        """The other forecasters that it is made of."""
        return {}

    @property
    def state_key(self) -> str:
        """Among a history's states. Empty unless it has a memory of its own."""
        return ""

    def states_before(self, feed: Feed, rows: Array) -> dict[str, Array]:
        """What a model with a memory of its own holds before these rows, as [row, unit] by key."""
        return {}


@dataclass(frozen=True, eq=False)
class Forecaster:
    description: Description
    model: Model

    def forecast(self, history: History, origins: Array) -> Forecast:
        """From ascending rows of a history. A forecast reads no later row, but for known inputs."""
        point, quantiles = self.uncalibrated(history, origins)
        calibration = self.description.calibration
        if quantiles is not None and calibration.widening:
            latest = np.searchsorted(calibration.times, history.time[origins], side="right") - 1
            widening = np.array(calibration.widening)[latest.clip(0)]
            quantiles = decoding.widened(quantiles, widening=widening)
        _, framing, limits = self.outputs(history, origins)
        point = limits.held(framing.to_units(point))
        if quantiles is None:
            return Forecast(point)
        return Forecast(point, limits.held(framing.to_units(quantiles)))

    def uncalibrated(self, history: History, origins: Array) -> tuple[Array, Array | None]:
        """The shrunk point forecast and the ordered quantiles, in the frame."""
        shrinkage = np.array(self.description.calibration.shrinkage or 1.0)
        return decoding.shrunk(self.outputs(history, origins).values, shrinkage=shrinkage)

    def outputs(self, history: History, origins: Array) -> Outputs:
        """The history remembers them, whereas the features of each of its parts are dropped."""

        def on_part(part: History, rows: Array) -> tuple[Array, ...]:
            feed = Feed(part, self.description)
            framing, limits = feed.framing(rows), () if shared in memo else feed.limits(rows)
            return self.model.outputs(feed, rows), framing.anchor, framing.unit, *limits

        memo, frame, where = history.memo, self.description.frame, origins.tobytes()
        shared = ("limits", *frame.nonnegative, *frame.limits, where)  # by the models of a run
        if (key := (self.model, where)) not in memo:
            parts = history.by_parts(on_part, origins)
            values, anchor, unit, *limits = map(np.concatenate, zip(*parts, strict=True))
            if not np.isfinite(values).all():
                raise UserError("A model gave NaN. Lower its learning_rate, and train again.")
            framing = Framing(anchor, unit, frame.logarithmic)
            memo[key] = Outputs(values, framing, Limits(*memo.setdefault(shared, limits)))
        outputs: Outputs = memo[key]
        return outputs

    def forget(self, history: History, origins: Array) -> None:
        """Frees the outputs that the history remembers."""
        history.memo.pop((self.model, origins.tobytes()), None)

    def described(self, **changes: Any) -> "Forecaster":
        """The same model, with some of its description changed."""
        return replace(self, description=Description(**dict(self.description) | changes))

    def calibrated(self, **changes: Any) -> "Forecaster":
        return self.described(calibration=self.description.calibration.model_copy(update=changes))

    @property
    def parts(self) -> list["Forecaster"]:
        """Itself, and all that it is made of."""
        return [self, *(part for member in self.model.members.values() for part in member.parts)]

    @property
    def lookback(self) -> Lookback:
        return reduce(or_, (part.description.lookback() for part in self.parts))

    def states_before(self, history: History, rows: Array) -> dict[str, Array]:
        """All that it needs to go on from these rows without the earlier ones."""
        states: dict[str, Array] = {}
        for part in self.parts:
            description = part.description
            states |= states_before(history, description.layout.clock, description.graph, rows)
            states |= part.model.states_before(Feed(history, description), rows)
        return states

    def save(self, path: Path) -> None:
        """A blend's members are saved apart, under their own names."""
        path.mkdir(parents=True)
        folder = ForecasterFolder(path)
        folder.write_record(ForecasterRecord(description=self.description, model=self.model.record))
        if self.model.arrays:
            folder.write_arrays(self.model.arrays)
        for part, network in self.model.networks.items():
            network.save(folder, part)


Forecasters = Mapping[str, Forecaster]  # by name, with the members of a blend before it


def load_forecasters(names: Iterable[str], *editions: Path) -> dict[str, Forecaster]:
    """Those named and all that they are made of, each from the first folder that holds it.

    A blend's members are never newer than itself, since they could have learnt what it forecasts.
    """

    @cache
    def load(name: str, folders: tuple[Path, ...]) -> Forecaster:
        if len(folders) > 1 and not (folders[0] / name).is_dir():
            return load(name, folders[1:])
        folder = ForecasterFolder(folders[0] / name)
        kind = resolve_name(f"pastcast.forecasting.models.{MODELS[folder.record.model.type]}")
        return Forecaster(folder.record.description, kind.load(folder, lambda x: load(x, folders)))

    def by_name(name: str, forecaster: Forecaster) -> Iterator[tuple[str, Forecaster]]:
        for member in forecaster.model.members.items():
            yield from by_name(*member)
        yield name, forecaster

    return dict(pair for name in names for pair in by_name(name, load(name, editions)))


def with_members(forecasters: Forecasters, names: Collection[str]) -> dict[str, Forecaster]:
    """Those named and all that they are made of, in the order given."""
    wanted = set(names)
    for name in reversed(list(forecasters)):
        wanted |= set(forecasters[name].model.members if name in wanted else ())
    return {name: forecaster for name, forecaster in forecasters.items() if name in wanted}
