"""Pretraining's examples: generated series, read through the same inputs as a user's."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from pastcast.arrays import Array
from pastcast.clock import Clock
from pastcast.config.data import DataConfig
from pastcast.forecasting.feed import Feed
from pastcast.formats.forecaster import Description, Frame, Input, Inputs, Layout
from pastcast.formats.history import History
from pastcast.trainer.features.expressions import column, graph_of
from pastcast.trainer.models.pretrained.draws import Draws
from pastcast.trainer.models.pretrained.generator import Rhythm, generate
from pastcast.trainer.models.pretrained.inputs import seasonal_inputs

Examples = tuple[dict[str, Array], Array]  # by port [example, value], and outcomes [example, 1]
GROUP = 2048  # examples with one calendar
FARTHEST_STEP = 2000


@dataclass(frozen=True)
class Calendar:
    share: float  # of the examples
    rhythms: tuple[Rhythm, ...]
    seasons: tuple[int, int]  # the fewest and the most that a series has
    horizon: float  # the usual one, in seasons


def _days(*rows: int, week: int = 7) -> tuple[Rhythm, ...]:
    return tuple(Rhythm(season, week) for season in rows)


CALENDARS = (
    Calendar(9, (Rhythm(),), (20, 600), 14),
    Calendar(8, (Rhythm(4),), (8, 50), 2),
    Calendar(15, (Rhythm(12),), (4, 45), 1.5),
    Calendar(6, (Rhythm(52),), (3, 10), 0.5),
    Calendar(
        4, tuple(map(Rhythm, (2, 3, 5, 6, 8, 10, 13, 18, 24, 26, 30, 100, 365))), (4, 20), 1.5
    ),
    Calendar(21, (Rhythm(7, 7, is_daily=True),), (70, 300), 4),
    Calendar(4, (Rhythm(5, 5, is_daily=True), Rhythm(6, 6, is_daily=True)), (50, 300), 4),
    Calendar(24, _days(24), (30, 80), 2),
    Calendar(5, _days(48, 48, 48, 96), (25, 60), 1.5),
    Calendar(2.5, (*_days(2, 4, 6, 8, 12), *_days(7, 7, 13, 26, 78, week=5)), (30, 100), 3),
    Calendar(1.5, (*_days(144, 288, 288, 1440), *_days(390, week=5)), (10, 30), 0.5),
)


def examples(random: np.random.Generator, groups: int) -> Examples:
    """In no order. Each calendar gets its share, as nearly as whole groups allow."""
    edges = np.cumsum([calendar.share for calendar in CALENDARS])
    chosen = np.searchsorted(edges, (np.arange(groups) + random.random()) / groups * edges[-1])
    ports: dict[str, Array] = {}
    outcomes = np.empty((groups * GROUP, 1), np.float32)
    for index, places in zip(
        chosen, random.permutation(len(outcomes)).reshape(groups, -1), strict=True
    ):
        inputs, outcomes[places] = _group(random, CALENDARS[index])
        for port, values in inputs.items():
            if port not in ports:
                ports[port] = np.empty((len(outcomes), values.shape[1]), np.float32)
            ports[port][places] = values
    return ports, outcomes


def _group(random: np.random.Generator, calendar: Calendar) -> Examples:
    rhythm = calendar.rhythms[random.integers(len(calendar.rhythms))]
    rows = max(round(rhythm.season * np.exp(random.uniform(*np.log(calendar.seasons)))), 16)
    count = max(min(GROUP * 12 // rows, GROUP // 8), 6)
    values, faults = generate(Draws(random, count, rows), rhythm)

    # Most steps lie within the usual horizon, and some very near or very far.
    farthest = min(rows // 2, FARTHEST_STEP)
    usual = random.uniform(0, min(calendar.horizon * rhythm.season, farthest), 2 * GROUP)
    usual *= np.where(random.random(len(usual)) < 0.4, 0.5, 1)
    any_step = farthest ** random.random(len(usual)) - 1
    steps = np.where(random.random(len(usual)) < 0.75, usual, any_step).astype(int)
    room, share = rows - 1 - steps, random.random(len(steps))
    origins = np.where(random.random(len(steps)) < 0.04, room**share, room * share**0.7).astype(int)
    origins += random.integers(count, size=len(steps)) * rows
    if faults.any():  # they are rare, and a forecast must survive them
        near = random.random(len(steps)) < min(0.025, faults.sum() / GROUP)
        origins[near] = random.choice(np.flatnonzero(faults), near.sum())

    values = values.ravel()
    actual = values.take(origins + steps + 1, mode="clip")
    usable = (origins % rows < room) & np.isfinite(actual) & np.isfinite(values[origins])
    kept = np.resize(np.flatnonzero(usable), GROUP)
    kept = kept[np.argsort(origins[kept])]
    origins, steps = origins[kept], steps[kept, None]

    long_season = rhythm.week * (52 if rhythm.is_daily else rhythm.season)
    told = long_season if long_season and random.random() < 0.9 else None
    feed = Feed(history_of(values.reshape(count, rows)), describe(rhythm.season, told))
    outcomes = feed.framing(origins, steps).to_learn(actual[kept, None, None])
    return feed.ports(origins, 0, steps), outcomes[:, 0]


def history_of(values: Array) -> History:
    """From [series, row], with NaN left in the one column."""
    series, time = (index.ravel() for index in np.indices(values.shape))
    observed = np.isfinite(values.ravel())
    return History(
        names=[str(name) for name in range(len(values))],
        series=series,
        time=time,
        sequence=series,
        columns={"y": values.ravel()},
        observed=observed[:, None],
        filled=~observed,
        ahead=np.zeros(values.size, bool),
    )


@cache
def describe(
    season: int | None, long_season: int | None, horizon: int = FARTHEST_STEP
) -> Description:
    inputs = seasonal_inputs(column("y"), season=season, long_season=long_season)
    clock = Clock(kind="steps", step=1)
    steps = [Input(name=port, node=x.id, group="y", port=port) for port, x in inputs.ports.items()]
    return Description(
        layout=Layout(
            reading=DataConfig(), clock=clock, targets=["y"], horizon=horizon, longest_gap=0
        ),
        graph=graph_of([*inputs.ports.values(), inputs.anchor, inputs.scale]),
        inputs=Inputs(steps=[steps]),
        frame=Frame(anchor=[inputs.anchor.id], scale=[inputs.scale.id], nonnegative=[]),
    )
