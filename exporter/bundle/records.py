"""What the browser reads. `site/forecaster/records.ts` is generated from these classes."""

from typing import Literal

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from pastcast.clock import Clock
from pastcast.formats.dependence import Dependence
from pastcast.formats.features import Covariate
from pastcast.formats.forecaster import Description, Layout, ModelRecord


class Record(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True, frozen=True
    )


class PackedTable(Record):
    name: str
    rows: int
    codings: list[str]  # by column, as `packing.py` explains


class Packed(Record):
    tables: list[PackedTable]
    data: str


class PortableForecaster(Record):
    """A saved forecaster, with all that Python would look up."""

    description: Description
    model: ModelRecord
    arrays: Packed  # each as one column
    state_key: str  # of a model with a memory, among a history's states
    networks: dict[str, str]  # by part, the path of a TensorFlow.js model
    closed_days: list[int]  # of the clock's calendar, in days since 1970
    holidays: dict[str, list[int]]  # by place, the same


class Reach(Record):
    """`formats.features.Lookback`, for all the forecasters of a source."""

    rows: int
    state: int
    run_up: int
    ahead: int  # rows after the origin
    stateful: bool  # whether a network goes on from a state before its window


class PublishedColumn(Record):
    name: str
    kind: Covariate


class Instrument(Record):
    name: str
    number: int


class Source(Record):
    """Finds some forecasters, and the rows that they forecast from. See `source.py`."""

    path: str  # within the bundle
    forecasters: list[str]
    reach: Reach
    targets: list[str]
    columns: list[PublishedColumn]  # the others
    given: list[str]  # row nodes that come with the rows
    by_series: list[str]  # nodes whose values come with each series
    states: list[str]
    chunk_rows: int
    series_count: int
    series_per_file: int  # but for the first, which has one
    instruments: list[Instrument]  # the first few. `names.json` lists all.


class SeriesFile(Record):
    """Some series. Each table has their rows end to end, and `count/TABLE` how many each has."""

    names: list[str]
    packed: Packed


class ClockSettings(Record):
    numbered: bool
    dates_only: bool
    step: int  # the usual distance between rows
    timezone: str


class NetworkEntry(Record):
    name: str
    mode: Literal["window", "carried", "stateful", "steps", "blend"]


class BaselineEntry(Record):
    name: str
    has_band: bool
    chunk_origins: int


class ReplayIndex(Source):
    """What the page knows before it loads anything."""

    clock: ClockSettings
    window: int
    horizon: int
    lookahead: int | None  # set where the targets are labels: the row forecast is then the origin
    networks: list[NetworkEntry]
    baselines: list[BaselineEntry]
    headline: str
    point_baseline: str


class Candidate(Record):
    """A forecaster of `bundle/forecaster`, and what a series must have for it to be used."""

    name: str
    files: dict[str, int]  # of itself and its members, by name
    fewest_rows: int
    window: int
    learnt_until: dict[str, int]


class PackageIndex(Record):
    layout: Layout
    closed_days: list[int]
    columns: list[str]  # that any candidate reads, the targets first
    lone_series: str | None  # the name of the run's series, where it had one
    row_rule: str  # how far apart rows must be, as advice
    ended_after: int | None  # as in the run's lineup
    candidates: list[Candidate]
    dependence: list[Dependence]  # by target


class EmbeddedNetwork(Record):
    model: str  # the text of its model.json
    weights: str  # in base64


class PackagedForecaster(Record):
    forecaster: PortableForecaster
    networks: dict[str, EmbeddedNetwork]


class Grouping(Record):
    column: str | None  # None for the one group of all series
    names: list[str]
    of_series: list[int]  # each one's group
    per_file: int


class TotalsIndex(Record):
    """Finds the groups of the forecast ahead. See `exporter/ahead/groups.py`."""

    clock: Clock
    closed_days: list[int]
    periods: list[str]  # of the calendar, that are worth offering
    origin: int  # the latest
    past: list[int]  # the times of a group's history
    cohorts: list[list[int]]  # the times ahead, of each set of series that share them
    dependence: list[Dependence]  # by target
    groupings: list[Grouping]


class Records(Record):
    """Names each record that is the whole of a file, for the generator."""

    replay: ReplayIndex
    source: Source
    series: SeriesFile
    forecaster: PortableForecaster
    package: PackageIndex
    packaged: PackagedForecaster
    totals: TotalsIndex
