"""Pretraining's examples: generated series, read through the same inputs as a user's."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from pastcast.arrays import Array
from pastcast.clock import Clock
from pastcast.config.data import DataConfig
from pastcast.forecasting.feed import LARGEST_OUTCOME, Feed
from pastcast.formats.forecaster import Description, Frame, Input, Inputs, Layout
from pastcast.formats.history import History
from pastcast.trainer.features.expressions import column, graph_of
from pastcast.trainer.models.pretrained.generator import Generated, generate
from pastcast.trainer.models.pretrained.generator.draws import Draws, Rhythm
from pastcast.trainer.models.pretrained.inputs import seasonal_inputs
from pastcast.trainer.models.pretrained.inputs.guides import MOST_GUIDES

Examples = tuple[dict[str, Array], Array]  # by port [example, value], and outcomes [example, 1]
GROUP = 4096  # examples with one calendar
STEPS = 4  # examples with one origin, which share much of the work
ROWS_AN_EXAMPLE = 7
FARTHEST_STEP = 3000
OUTCOME = "outcome"  # read like a port, since it shares the inputs' anchor and scale


@dataclass(frozen=True)
class Calendar:
    share: float  # of the examples
    rhythms: tuple[Rhythm, ...]
    seasons: tuple[int, int]  # the fewest and the most that a series has
    horizon: float  # the usual one, in seasons


def _days(*rows: int, week: int = 7) -> tuple[Rhythm, ...]:
    return tuple(Rhythm(season, week) for season in rows)


_FOUND = (2, 3, 5, 6, 7, 8, 9, 10, 11, 13, 14, 17, 18, 20, 24, 26, 30, 37, 45, 60, 100, 365)
_TWO_FOUND = ((4, 20), (5, 21), (6, 30), (7, 28), (7, 30), (10, 70), (12, 60), (12, 132), (24, 100))
CALENDARS = (
    Calendar(4, (Rhythm(),), (16, 60), 8),
    Calendar(5, (Rhythm(),), (40, 600), 14),
    Calendar(5, (Rhythm(),), (800, 9000), FARTHEST_STEP),
    Calendar(7, (Rhythm(4),), (8, 50), 2),
    Calendar(14, (Rhythm(12),), (4, 45), 1.5),
    Calendar(5, (Rhythm(52),), (3, 10), 0.5),
    Calendar(4, tuple(Rhythm(rows, is_found=True) for rows in _FOUND), (4, 30), 1.5),
    Calendar(1, tuple(Rhythm(rows, second=long) for rows, long in _TWO_FOUND), (20, 80), 3),
    Calendar(22, (Rhythm(7, 7, is_daily=True),), (50, 300), 4),
    Calendar(3, (Rhythm(5, 5, is_daily=True), Rhythm(6, 6, is_daily=True)), (50, 300), 4),
    Calendar(28, _days(24), (30, 80), 2),
    Calendar(5, _days(48, 48, 48, 96), (25, 60), 1.5),
    Calendar(2, (*_days(2, 3, 4, 6, 8, 12), *_days(7, 7, 13, 26, 78, week=5)), (30, 100), 3),
    Calendar(2, (*_days(72, 144, 288, 288, 288, 1440), *_days(390, week=5)), (10, 30), 0.5),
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
    count = max(min(GROUP * ROWS_AN_EXAMPLE // rows, GROUP // 8), 6)
    is_guided = random.random() < (0.35 if rhythm.week else 0.15)
    guides = int(random.choice([1, 1, 2, 2, 3, MOST_GUIDES])) * is_guided
    made = generate(Draws(random, count, rows), rhythm, guides=guides)
    origins, steps = _entries(random, made, horizon=calendar.horizon * rhythm.season)

    told = rhythm.long_season if rhythm.long_season and random.random() < 0.92 else None
    feed = Feed(history_of(made.values, made.guides), describe(rhythm.season, told, guides))
    ports = feed.ports(origins, 0, steps)
    return ports, ports.pop(OUTCOME)


def _entries(
    random: np.random.Generator, made: Generated, *, horizon: float
) -> tuple[Array, Array]:
    """Origins [origin], among the rows of all series, and steps [origin, step] with an outcome."""
    (count, rows), values, tries = made.values.shape, made.values.ravel(), 3 * GROUP // STEPS
    # Most steps lie within the usual horizon, and some very near or very far.
    farthest = min(rows // 2, FARTHEST_STEP)
    usual = random.uniform(0, min(horizon, farthest), (tries, STEPS))
    usual *= np.where(random.random(usual.shape) < 0.4, 0.5, 1)
    any_step = farthest ** random.random(usual.shape) - 1
    steps = np.where(random.random((tries, 1)) < 0.78, usual, any_step).astype(int)
    room, share = rows - 1 - steps.max(axis=1), random.random(tries)
    origins = np.where(random.random(tries) < 0.04, room**share, room * share**0.7).astype(int)
    origins += random.integers(count, size=tries) * rows
    for rare, most in ((made.faults, 0.03), (made.misleading, 0.05)):  # a forecast must bear them
        if rare.any():
            near = random.random(tries) < min(most, rare.sum() / tries)
            origins[near] = random.choice(np.flatnonzero(rare), near.sum())
    read = values.take(np.column_stack([origins, origins[:, None] + steps + 1]), mode="clip")
    usable = (origins % rows < room) & np.isfinite(read).all(axis=1)
    kept = np.resize(np.flatnonzero(usable), GROUP // STEPS)
    kept = kept[np.argsort(origins[kept])]
    return origins[kept], steps[kept]


def history_of(values: Array, guides: Sequence[Array] = ()) -> History:
    """From [series, row], with NaN left in the one column."""
    series, time = (index.ravel() for index in np.indices(values.shape))
    observed = np.isfinite(values.ravel())
    return History(
        names=[str(name) for name in range(len(values))],
        series=series,
        time=time,
        sequence=series,
        columns={"y": values.ravel(), **{f"x{n}": x.ravel() for n, x in enumerate(guides)}},
        observed=observed[:, None],
        filled=~observed,
        ahead=np.zeros(values.size, bool),
    )


@cache
def describe(season: int | None, long_season: int | None, guides: int = 0) -> Description:
    known = [column(f"x{n}", "known") for n in range(guides)]
    inputs = seasonal_inputs(column("y"), season=season, long_season=long_season, guides=known)
    outcome = (column("y", "known").ahead() - inputs.anchor) / inputs.scale
    outcome = outcome.or_else(0).clip(-LARGEST_OUTCOME, LARGEST_OUTCOME)
    ports = [*inputs.ports.items(), *inputs.guided.items(), (OUTCOME, outcome)]
    clock = Clock(kind="steps", step=1)
    steps = [Input(name=port, node=x.id, group="y", port=port) for port, x in ports]
    return Description(
        layout=Layout(
            reading=DataConfig(), clock=clock, targets=["y"], horizon=FARTHEST_STEP, longest_gap=0
        ),
        graph=graph_of(x for _, x in ports),
        inputs=Inputs(steps=[steps]),
        frame=Frame(anchor=[inputs.anchor.id], scale=[inputs.scale.id], nonnegative=[]),
    )
