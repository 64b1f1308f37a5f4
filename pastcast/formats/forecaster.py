"""A saved forecaster: `forecaster.json`, with its arrays and networks beside it."""

from collections.abc import Container
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field
from pydantic.json_schema import SkipJsonSchema

from pastcast.arrays import Array
from pastcast.clock import Clock
from pastcast.config.data import DataConfig
from pastcast.errors import reading_stored
from pastcast.formats import network
from pastcast.formats.features import Column, Covariate, Graph, Holiday, Lookback, lookback, needed
from pastcast.formats.file_layout import FileLayout
from pastcast.formats.files import TRAIN_AGAIN, load_arrays, save_arrays
from pastcast.formats.timing import Timing

# window: each forecast needs its own window. carried: the run checked that carrying the state
# from one origin to the next agrees with that. stateful: a forecast depends on its whole sequence.
Mode = Literal["window", "carried", "stateful"]


class Layout(BaseModel, frozen=True):
    """How a file's rows become a history. Columns are named as the run's file spelt them."""

    reading: DataConfig  # with no path
    clock: Clock
    targets: list[str]
    horizon: int
    lookahead: int | None = None
    longest_gap: int  # in rows. A longer one starts a new sequence, and a shorter one is filled.
    time_columns: list[str] = []
    series_columns: list[str] = []  # empty where each series is named after its file
    sequence_column: str | None = None
    # From open, high, low, close and volume to a column. A filled row is a bar with no trade.
    roles: dict[str, str] = {}
    known: list[str] = []
    static: list[str] = []
    categories: dict[str, list[str]] = {}  # the values of each text column
    ignored: list[tuple[int, int]] = []  # data.ignore, as first and last times
    file: SkipJsonSchema[FileLayout | None] = None  # how its cells were read; not for the browser
    season: int = 1  # in rows: the one that a forecast's level is told from, when it is explained

    @property
    def absent_is_zero(self) -> bool:
        return self.reading.absent_is_zero(bars=bool(self.roles))

    @property
    def is_aggregated(self) -> bool:
        return bool(self.reading.step or self.reading.aggregate)

    @property
    def recent_rows(self) -> int:
        """About a window, which is as many as a site is sure to hold before an origin."""
        return max(4 * self.longest_gap, 1)

    @property
    def timing(self) -> Timing:
        return Timing.of(horizon=self.horizon, lookahead=self.lookahead)


class Input(BaseModel, frozen=True):
    name: str
    node: str
    group: str  # what a reader would call it and its like: a column, or "the calendar"
    port: str = "steps"  # the input of a network that a step input is joined into


class Inputs(BaseModel, frozen=True):
    """All that a model reads."""

    window: int = 1
    past: list[Input] = []  # row nodes, read at each row of the window
    origin: list[list[Input]] = []  # by target: step nodes that are the same for every step
    steps: list[list[Input]] = []  # by target: step nodes


class Frame(BaseModel, frozen=True):
    """What a model's outputs stand for: a change from the anchor, over scale times growth."""

    anchor: list[str]  # a step node for each target
    scale: list[str]
    nonnegative: list[str]  # 1 while the series has never been below 0
    # Each has three values: a floor and a ceiling, NaN where there is none, and 1 where no step
    # may lie below the one before it. Empty where no target has any of these.
    limits: list[str] = []
    logarithmic: bool = False
    from_last_value: bool = False  # whether an output of 0 means no change
    growth: list[list[float]] = []  # [step, target]; 1 if empty

    @property
    def nodes(self) -> list[str]:
        return [*self.anchor, *self.scale, *self.nonnegative, *self.limits]


class Calibration(BaseModel, frozen=True):
    """`pastcast/forecasting/decoding.py` applies it."""

    shrinkage: list[float] = []  # [target]; 1 if empty
    # Conformal calibration. An origin takes the last entry whose time is not after its own, or
    # else the first. With no entry, bands are left as they are.
    times: list[int] = []
    widening: list[list[list[float]]] = []  # [time, target, band]


class LinearRecord(BaseModel, frozen=True):
    """point = bias + origin inputs @ origin_weights + step inputs @ step_weights

    Arrays: bias [step, target], origin_weights [target, input, step], step_weights [target, input]
    and, where it has bands, offsets [step, target, quantile] from the point.
    """

    type: Literal["linear"] = "linear"
    strengths: list[float] = []  # of a ridge regression, by target


class TreesRecord(BaseModel, frozen=True):
    type: Literal["trees"] = "trees"


class SmoothingRecord(BaseModel, frozen=True):
    """ETS or Theta. `pastcast/forecasting/models/smoothing.py` has its arrays and its state."""

    type: Literal["smoothing"] = "smoothing"
    season: int
    series: list[str]  # those with settings of their own


class WindowNetworkRecord(BaseModel, frozen=True):
    """The network `model` maps a window [batch, row, input] to [batch, step, target, statistic].

    With step inputs, `covariates` then maps each step's and target's statistics, at its
    port `base`, and those inputs to the final [batch, statistic].
    """

    type: Literal["window-network"] = "window-network"
    mode: Mode
    state_key: str = ""  # of a stateful network, among a history's states


class StepNetworkRecord(BaseModel, frozen=True):
    """The network `model` maps one step's and target's inputs, by port, to [batch, statistic]."""

    type: Literal["step-network"] = "step-network"


class BlendRecord(BaseModel, frozen=True):
    """A weighted mean of other forecasters of the run, taken in the target's units.

    A member without bands counts with those of the others, moved to its own point forecast.
    """

    type: Literal["blend"] = "blend"
    weights: dict[str, float]  # by member; they add up to 1


ModelRecord = Annotated[
    LinearRecord
    | TreesRecord
    | SmoothingRecord
    | WindowNetworkRecord
    | StepNetworkRecord
    | BlendRecord,
    Field(discriminator="type"),
]


class Description(BaseModel, frozen=True):
    """A forecaster, but for its model."""

    layout: Layout
    graph: Graph
    inputs: Inputs
    frame: Frame
    calibration: Calibration = Calibration()
    # At the end of a series with no long gap, and with no state to carry on from.
    fewest_rows: int = 1
    # Where it has learnt from test rows, the last time of each series that it saw. It knows what
    # followed an earlier origin, so there the tested forecaster is used in its place.
    learnt_until: dict[str, int] = {}

    @cached_property
    def outputs(self) -> dict[str, int]:
        """The nodes that it reads, each with how many rows before the origin."""
        inputs, frame = self.inputs, self.frame
        at_origin = [entry.node for target in (*inputs.origin, *inputs.steps) for entry in target]
        nodes = dict.fromkeys([*at_origin, *frame.nodes], 0)
        return nodes | {entry.node: inputs.window - 1 for entry in inputs.past}

    @property
    def places(self) -> list[str]:
        """Whose public holidays it reads."""
        return sorted({op.place for op in self.graph.values() if isinstance(op, Holiday)})

    def lookback(self, *, given: Container[str] = ()) -> Lookback:
        # A stateful network goes on from a state too, which lies before its window.
        window = Lookback(rows=self.inputs.window - 1, state=self.inputs.window - 1)
        return lookback(self.graph, self.outputs, given=given) | window

    def columns(self, *, given: Container[str] = ()) -> dict[str, Covariate]:
        """The file's columns that it reads, targets among them."""
        nodes = needed(self.graph, self.outputs, given=given).values()
        return {node.name: node.kind for node in nodes if isinstance(node, Column)}


class ForecasterRecord(BaseModel, frozen=True):
    description: Description
    model: ModelRecord


class ForecasterFolder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.record_path = folder / "forecaster.json"

    @cached_property
    def record(self) -> ForecasterRecord:
        with reading_stored(self.record_path, fix=TRAIN_AGAIN):
            return ForecasterRecord.model_validate_json(self.record_path.read_bytes())

    def arrays(self) -> dict[str, Array]:
        return load_arrays(self.folder / "arrays.npz")

    def keras_path(self, part: str = "model") -> Path:
        return self.folder / f"{part}.keras"

    def graph(self, part: str) -> network.Graph:
        path = self.folder / f"{part}.json"
        return network.Graph.load(path, weights=path.with_suffix(".npz"))

    def write_graph(self, graph: network.Graph, part: str) -> None:
        graph.save(self.folder / f"{part}.json", weights=self.folder / f"{part}.npz")

    def write_record(self, record: ForecasterRecord) -> None:
        self.record_path.write_text(record.model_dump_json(), encoding="utf-8")

    def write_arrays(self, arrays: dict[str, Array]) -> None:
        save_arrays(self.folder / "arrays.npz", arrays)
