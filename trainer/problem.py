"""A table, a config and periods, turned into arrays that any model can be fitted on."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from pastcast.arrays import Array
from pastcast.config import Config
from pastcast.decoding import to_units
from pastcast.errors import UserError
from pastcast.formats.manifest import Periods, Plan, Scalers, Split
from pastcast.trainer.data.table import Grid, Table, distinct_times
from pastcast.trainer.feature_choice import with_features
from pastcast.trainer.features import Context, compute_features
from pastcast.trainer.grid import to_grid
from pastcast.trainer.planning import make_plan
from pastcast.trainer.samples import at_random, leads, origins_between, reach
from pastcast.trainer.scaling import Scaling, frame, training_spikes
from pastcast.trainer.series import Series

FEWEST_SAMPLES: dict[Split, int] = {"train": 8, "validation": 2, "test": 2}
LARGEST_LABEL = 50.0


@dataclass(frozen=True)
class Inputs:
    """All that a forecast may use. Each row holds only what was known at its time."""

    series: Series
    scalers: Scalers
    names: list[str]
    features: Array  # [row, input]
    anchor: Array  # [row, target]
    scale: Array  # [row, target]

    @classmethod
    def compute(cls, series: Series, scaling: Scaling) -> "Inputs":
        anchor, scale = frame(series, scaling)
        names, features = compute_features(Context(series, scaling, anchor, scale))
        return cls(series, scaling.scalers, names, features, anchor, scale)

    @property
    def plan(self) -> Plan:
        return self.series.plan

    @property
    def grid(self) -> Grid:
        return self.series.grid

    def windows(self, origins: Array, *, length: int) -> Array:
        """[origin, row, input]"""
        gathered: Array = self.features[origins[:, None] + np.arange(1 - length, 1)]
        return gathered

    def unit(self, origins: Array) -> Array:
        """What an output of 1 stands for, as [origin, step, target]."""
        unit: Array = self.scale[origins, None] * np.array(self.scalers.spread)
        return unit

    def to_units(self, outputs: Array, *, origins: Array) -> Array:
        """From [origin, step, target] or [origin, step, target, quantile] to the target's units."""
        unit, anchor = self.unit(origins), self.anchor[origins, None]
        if outputs.ndim == 4:
            unit, anchor = unit[..., None], anchor[..., None]
        return to_units(outputs * unit, anchor=anchor, logarithmic=self.plan.logarithmic)


@dataclass(frozen=True)
class Problem:
    """Inputs, and apart from them the outcomes. Methods take origins as [origin] rows."""

    inputs: Inputs
    periods: Periods
    row_weight: Array  # [row, target]; 0 where a row is filled or ineligible
    origins: dict[Split, Array] = field(default_factory=dict)

    @property
    def plan(self) -> Plan:
        return self.inputs.plan

    def rows_forecast(self, origins: Array) -> Array:
        """[origin, step]"""
        rows: Array = origins[:, None] + leads(self.plan)
        return rows

    def known_at(self, origins: Array) -> Array:
        """The time by which each origin's outcomes are all known."""
        times: Array = self.inputs.grid.time[origins + reach(self.plan)]
        return times

    def actual(self, origins: Array) -> Array:
        """[origin, step, target]"""
        return np.nan_to_num(self.inputs.series.values[self.rows_forecast(origins)])

    def weights(self, origins: Array) -> Array:
        """[origin, step, target]"""
        weights: Array = self.row_weight[self.rows_forecast(origins)]
        return weights

    def labels(self, origins: Array) -> Array:
        """The outcomes in the units of a network's output, as [origin, step, target]."""
        inputs = self.inputs
        change = inputs.series.change(self.actual(origins), since=inputs.anchor[origins, None])
        return np.nan_to_num(change / inputs.unit(origins)).clip(-LARGEST_LABEL, LARGEST_LABEL)

    @cached_property
    def training_sample(self) -> Array:
        """Training origins enough for quantiles and simple fits, and few enough to be quick."""
        outputs = self.plan.horizon * len(self.plan.targets)
        return at_random(self.origins["train"], max(2_000_000 // outputs, 2000))


def prepare(
    table: Table,
    config: Config,
    periods: Periods,
    *,
    held_out: tuple[int, ...] = (),
    tested: bool = True,
) -> Problem:
    """Scalers are fitted on the training period. Nothing here is fitted on a later one.

    If instruments are `held_out`, the test is on them alone, and the rest is on the others.
    Unless `tested`, the test period may be empty.
    """
    plan = make_plan(table, config, periods)
    grid = to_grid(table, window=plan.window, fill=not plan.lookahead)
    training = (grid.time >= periods.train_start) & (grid.time < periods.validation_start)
    training &= ~np.isin(grid.instrument, held_out)
    series = Series(grid, with_features(plan, grid, config.forecast, training=training))
    origins, row_weight = _split(
        series, periods, training=training, held_out=held_out, tested=tested
    )
    scalers = Scalers(spread=np.ones((plan.horizon, len(plan.targets))).tolist())
    # A filled row would count twice, and would hide the spike that it repeats.
    fitted_on = training & grid.observed.any(axis=1)
    inputs = Inputs.compute(series, Scaling(series, scalers, training=fitted_on))
    problem = Problem(inputs, periods, row_weight, origins)
    if plan.from_last_value:
        # A change grows with the steps ahead. Scaled so, every step counts alike.
        sizes = np.abs(problem.labels(problem.training_sample)).mean(axis=0)
        scalers.spread = np.maximum(sizes, 0.1).tolist()
    return problem


def _split(
    series: Series, periods: Periods, *, training: Array, held_out: tuple[int, ...], tested: bool
) -> tuple[dict[Split, Array], Array]:
    grid, plan = series.grid, series.plan
    spikes = np.column_stack(
        [
            training_spikes(values, instrument=grid.instrument, training=training & observed)
            for values, observed in zip(series.values.T, grid.observed.T, strict=True)
        ]
    )
    row_weight = grid.observed * ~spikes * grid.weight[:, None]
    scored_so_far = np.concatenate([[0], np.cumsum(row_weight.any(axis=1))])
    last_observed = np.maximum.accumulate(np.arange(len(spikes)) * grid.observed.any(axis=1))
    first, last = leads(plan)[[0, -1]]
    origins = {}
    for split, fewest in FEWEST_SAMPLES.items():
        start, end = periods.bounds(split)
        rows = origins_between(start, end, time=grid.time, position=series.position, plan=plan)
        usable = scored_so_far[rows + last + 1] > scored_so_far[rows + first]
        usable &= np.isfinite(series.known[rows]).all(axis=1)
        if split == "train":
            usable &= ~spikes[last_observed[rows]].any(axis=1)
        if held_out:
            usable &= np.isin(grid.instrument[rows], held_out) == (split == "test")
        if split == "test":
            # After a halt, an origin could precede validation rows that shaped its forecast.
            usable &= grid.time[rows] >= grid.time[grid.time < start].max()
        origins[split] = rows[usable]
        if usable.sum() < fewest and (tested or split != "test"):
            raise UserError(_too_little(series, periods, split))
    return origins, row_weight


def _too_little(series: Series, periods: Periods, split: Split) -> str:
    plan, grid = series.plan, series.grid
    needed = {name: fewest + reach(plan) - 1 for name, fewest in FEWEST_SAMPLES.items()}
    needed["train"] += plan.window
    in_all = int(np.ceil(max(needed["train"] / 0.7, needed["test"] / 0.15))) + 1
    start, end = periods.bounds(split)
    held = len(distinct_times(grid.time[(grid.time >= start) & (grid.time < end)]))
    cause = "" if held < needed[split] else ", but gaps or ineligible rows break them up"
    return (
        f"Too little data. With a window of {plan.window:,} and a horizon of {plan.horizon}, the "
        f"{split} period needs at least {needed[split]:,} rows in one run, and it has {held:,}"
        f"{cause}. With the default split, a file needs {in_all:,} rows. "
        "Use more data, or lower forecast.window or forecast.horizon."
    )
