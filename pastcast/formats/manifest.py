"""The contents of `run.json`. Times are as `pastcast.clock` defines them."""

from typing import Any, Literal

from pydantic import BaseModel

from pastcast.clock import Clock
from pastcast.config.schema import Refit, Transform, Volatility
from pastcast.formats.audit import Audit
from pastcast.formats.timing import Timing

NO_CHANGE = "no-change"  # the baseline that every run has

Verdict = Literal["better", "inconclusive", "worse"]
Split = Literal["train", "validation", "test"]


class Periods(BaseModel, frozen=True):
    train_start: int
    validation_start: int
    test_start: int
    test_end: int  # exclusive

    def bounds(self, split: Split) -> tuple[int, int]:
        return {
            "train": (self.train_start, self.validation_start),
            "validation": (self.validation_start, self.test_start),
            "test": (self.test_start, self.test_end),
        }[split]


class Plan(BaseModel, frozen=True):
    """What is forecast from what: the config, with every default settled by the data."""

    targets: list[str]
    window: int
    horizon: int
    # Where the targets are label columns: the rows until a label is known. The row forecast is
    # then the origin itself, and not the one after it.
    lookahead: int | None = None
    transform: Transform
    prices: bool = False  # whether the target is a market's close
    seasons: list[int] = []  # in rows, shortest first: those that the data is long enough for
    cycles: list[int] = []  # the calendar's seasons, however short the data is
    most_rows: int | None = None  # that a model may read, where the config gives a window
    refit: Refit = "never"
    features: list[str] = []  # built in; one may give several inputs
    columns: list[str] = []  # of the file, as they are
    column_changes: list[str] = []  # of the file, as changes from the row before
    known: list[str] = []
    static: list[str] = []
    holidays: str | None = None
    half_life: int = 20
    volatility: Volatility = "changes"

    @property
    def logarithmic(self) -> bool:
        return self.transform == "log-return"

    @property
    def timing(self) -> Timing:
        return Timing.of(horizon=self.horizon, lookahead=self.lookahead)

    @property
    def correlates_changes(self) -> bool:
        """Any forecast of a wandering level correlates with it, so there only changes count."""
        return not self.lookahead and self.transform != "seasonal"


class ColumnUse(BaseModel):
    name: str
    used: bool
    note: str  # how it is used, or why not and the setting that adds it


class Skill(BaseModel):
    """1 - loss / the baseline's loss, with its 95% interval where there are rows enough."""

    baseline: str
    value: float | None
    low: float | None
    high: float | None
    verdict: Verdict
    across_series: bool = False  # the period was too short, so the interval compares series


class Direction(BaseModel):
    hit_rate: float | None  # among rows where both the outcome and the forecast moved
    called: int
    flat_outcomes: int
    flat_forecasts: int
    share_up: float | None = None  # of the outcomes that the hit rate counts


class Scores(BaseModel):
    """None stands for undefined."""

    count: int
    weight: float
    mae: float
    mse: float
    rmse: float
    mape: float | None  # in percent
    bias: float  # forecast - actual
    mase: float | None
    pearson: float | None  # for one target; of changes where the plan forecasts changes
    pinball: float | None = None  # in basis points where the plan is logarithmic
    coverage: float | None = None  # of the 90% band
    width: float | None = None  # of the 90% band, in the target's units


class Evaluation(Scores):
    """One model on one split."""

    skill: Skill  # MAE against the point baseline
    quantile_skill: Skill | None = None  # pinball against the interval baseline
    # For all but baselines: the point forecast's skill over no-change, the baseline that validation
    # chose and the one that did best on this split; and the bands' over the latter two.
    against: dict[str, Skill] = {}
    quantiles_against: dict[str, Skill] = {}
    direction: Direction
    mae_by_step: list[float | None]
    share_below: list[float] | None = None  # of outcomes, for each quantile
    by_target: dict[str, Scores]
    delayed_copy: int | None = None  # the forecast only repeats the series, this many rows late


class Group(BaseModel):
    """The headline network on a part of a split."""

    by: Literal["period", "instrument", "target"]
    name: str
    count: int
    weight: float
    mae: float
    baseline_mae: float
    skill: float | None
    pearson: float | None
    caution: Literal["too small", "too flat"] | None = None


class TotalScores(BaseModel):
    """The headline on a sample of one kind of total, in the test period."""

    level: Literal["series", "group", "all"]
    column: str | None  # that makes the groups
    steps: int
    count: int
    mae: float
    baseline_mae: float
    coverage: float  # of the 90% band


class Epoch(BaseModel):
    """Both losses are taken alike: in inference mode, with no penalty."""

    train_loss: float
    validation_loss: float
    penalty: float
    criterion: float  # what `train.select` ranks checkpoints by; lower is better
    learning_rate: float


class LayerSummary(BaseModel):
    name: str
    kind: str
    output_shape: list[int | None]
    parameters: int
    sources: list[str] = []  # the layers that feed it


class Pattern(BaseModel):
    name: str
    evidence: str
    next_step: str


class Importance(BaseModel):
    name: str
    loss_increase: float  # in percent, on validation data, when this part is shuffled


class Diagnosis(BaseModel):
    gap: float  # validation loss over training loss at the chosen epoch, in percent
    baseline_gap: float  # the same for a constant output
    penalty_share: float  # in percent of the training loss with its penalty
    patterns: list[Pattern]
    features: list[Importance]
    window_parts: list[Importance]  # oldest first


class RawScore(BaseModel):
    """Of a point forecast before shrinkage, on the test period."""

    mae: float
    skill: Skill  # against the point baseline


class Network(BaseModel):
    """Any model but a baseline."""

    kind: str
    # A `Mode` of a network that reads a window. Others work a step at a time, or are blends.
    mode: Literal["window", "carried", "stateful", "steps", "blend"]
    carried_gap: float | None = None
    parameters: int
    layers: list[LayerSummary] = []
    history: list[Epoch] = []
    best_epoch: int = 0  # counts from 1
    members: dict[str, float] = {}  # of a blend, with their weights
    shrinkage: list[float] = []  # [target]
    raw: RawScore | None = None  # None where nothing was shrunk
    diagnosis: Diagnosis | None = None
    imported: bool = False  # trained elsewhere, and used as it is


class Rival(BaseModel):
    """Someone else's forecast. All its scores are on the rows that it covers."""

    origins: int  # in the test period, counting each series' apart
    steps: list[int]
    headline_mae: float
    headline_skill: Skill  # of the headline over the rival
    headline_quantile_skill: Skill | None
    suspect: bool  # whether it is too close to the outcome to be a forecast
    notes: list[str]  # what was left out or is suspect, in sentences


class ModelRecord(BaseModel):
    validation: Evaluation | None  # None for a rival that covers none of it
    test: Evaluation
    network: Network | None = None  # None for a baseline or a rival
    rival: Rival | None = None
    verdict: Verdict | None = None  # of its point forecast against the baselines; None for those
    sentence: str = ""  # a network's verdict in plain words, or how the headline fares by a rival


class Scope(BaseModel):
    """What the test scored, which gaps can make less than the test period holds."""

    first: int
    last: int
    origins: int  # counting each series' apart, as the rows do
    rows: int
    rows_in_period: int  # that have a value
    unscored: list[str]  # series


class Manifest(BaseModel):
    format: int
    run_id: str
    title: str
    config: str  # TOML, with no local path
    site: dict[str, Any]  # the `[site]` table; its `templates` is a local path
    command: str
    versions: dict[str, str]
    device: str
    fingerprint: str
    settings: str = ""  # a fingerprint of all that shapes a forecast; empty in a migrated run
    clock: Clock
    instruments: list[str]
    series_noun: str = "series"  # what the data calls one of them, such as "shop"
    periods: Periods
    plan: Plan
    inputs: list[str]  # the name of each column of a window
    # Where the run holds inputs in place of the rows behind them: the first time that they tell of.
    inputs_since: int | None = None
    columns: list[ColumnUse] = []
    # Where scoring every origin would cost too much, only every so many are scored.
    scored_every: int = 1
    sampled_series: int | None = None  # learnt from and validated on, where that is not all
    scope: Scope | None = None
    audit: Audit
    headline: str
    point_baseline: str
    interval_baseline: str | None
    models: dict[str, ModelRecord]
    groups: dict[str, list[Group]] = {}  # by split
    imported_caveats: list[str] = []  # sentences on the models that were trained elsewhere
    totals: dict[str, list[TotalScores]] = {}  # by target
    looks: int  # how many different configurations this folder has scored on this test period

    @property
    def networks(self) -> dict[str, Network]:
        return {name: model.network for name, model in self.models.items() if model.network}

    @property
    def rivals(self) -> dict[str, Rival]:
        return {name: model.rival for name, model in self.models.items() if model.rival}

    @property
    def scored_series(self) -> list[str]:
        unscored = set(self.scope.unscored if self.scope else ())
        return [name for name in self.instruments if name not in unscored]
