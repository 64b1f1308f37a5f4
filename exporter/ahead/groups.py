"""The forecast ahead by group: what the page adds up its totals from, and the planner's grids."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.clock import DAY, MONTH, WEEK
from pastcast.exporter.ahead.downloads import Grid
from pastcast.exporter.ahead.folder import PATH
from pastcast.exporter.ahead.latest import Latest
from pastcast.exporter.bundle.chunks import Ragged
from pastcast.exporter.bundle.folder import Bundle
from pastcast.exporter.bundle.records import Grouping, TotalsIndex
from pastcast.forecasting.outlook import Groups, Outlook
from pastcast.forecasting.paths import LANES
from pastcast.forecasting.periods import Periods
from pastcast.forecasting.question import CALENDAR_PERIODS
from pastcast.formats.forecaster import Layout

SPANS = {"1d": DAY, "1w": WEEK, "1mo": MONTH, "3mo": 3 * MONTH, "1y": 12 * MONTH}
MOST_STEPS = 200_000  # of a column's groups, for the page to offer them
STEPS_IN_A_FILE, MOST_FILES = 4000, 20  # by column
PAST_HORIZONS, FEWEST_PAST = 8, 48
MOST_GRID_CELLS, MOST_GRID_COLUMNS = 300_000, 1000


def calendar_periods(layout: Layout) -> list[str]:
    """Those that are longer than a step, and about as long as the horizon at most."""
    step = np.inf if layout.clock.kind == "steps" else layout.clock.step
    return [x for x, span in SPANS.items() if 1.5 * step < span < 1.6 * step * layout.horizon]


def _groupings(outlook: Outlook) -> Iterator[tuple[str | None, Groups]]:
    """All, which has no column, and then each column that joins some series but not all."""
    if len(outlook.series) > 1:
        yield None, outlook.groups(())
    for column in outlook.labels:
        if 1 < len((groups := outlook.groups([column])).names) < len(outlook.series):
            yield column, groups


def write_groups(latest: Latest, files: Bundle) -> None:
    """`totals.json`, and `totals/G-F.dat`: some groups of grouping G, laid out as series' files."""
    outlook, layout, groupings = latest.outlook, latest.excerpt.layout, list[Grouping]()
    history, targets = latest.excerpt.history, range(len(layout.targets))
    past = np.unique(history.time[history.observed.any(axis=1)])
    past = past[-max(PAST_HORIZONS * layout.horizon, FEWEST_PAST) :]
    for column, groups in _groupings(outlook):
        count = len(groups.names)
        steps = np.bincount(groups.number).clip(max=LANES).sum() * layout.horizon * len(targets)
        if column and steps > MOST_STEPS:
            continue
        by_target = [outlook.strands(groups, k) for k in targets]
        strands = by_target[0]
        bounds = np.searchsorted(strands.group, np.arange(count + 1))
        terms = np.concatenate([x.terms for x in by_target], axis=-1, dtype=np.float32)
        keys = np.column_stack([strands.lane, strands.cohort, np.bincount(strands.of_series)])
        tables = {
            "strands": Ragged(keys, bounds),
            "terms": Ragged(terms.reshape(-1, terms.shape[-1]), bounds * terms.shape[1]),
            "narrowing": Ragged.each(np.column_stack([x.narrowing for x in by_target])),
            "past": Ragged(_past_sums(latest, groups, past), np.arange(count + 1) * len(past)),
        }
        per_file = int(np.ceil(count / np.clip(steps // STEPS_IN_A_FILE, 1, MOST_FILES)))
        for first in range(0, count, per_file):
            some = slice(first, min(first + per_file, count))
            content = {name: table.of(some) for name, table in tables.items()}
            content |= {f"count/{name}": table.counts[some] for name, table in tables.items()}
            files.write_tables(f"{PATH}/totals/{len(groupings)}-{first // per_file}", content)
        members = groups.number.tolist()
        groupings.append(
            Grouping(column=column, names=groups.names, of_series=members, per_file=per_file)
        )
    years = pd.to_datetime([past[0], outlook.times.max()], unit="us").year
    index = TotalsIndex(
        clock=layout.clock,
        closed_days=layout.clock.closed_days(years[0] - 1, years[1] + 1),
        periods=calendar_periods(layout),
        origin=outlook.series["origin"].max(),
        past=past.tolist(),
        cohorts=outlook.cohorts[0].tolist(),
        dependence=list(outlook.dependence.values()),
        groupings=groupings,
    )
    files.write_json(f"{PATH}/totals", index)


def _past_sums(latest: Latest, groups: Groups, times: Array) -> Array:
    """[group and time, target]: the sum of the values on record, or NaN where there is none."""
    excerpt, history = latest.excerpt, latest.excerpt.history
    rows = np.flatnonzero((history.time >= times[0]) & history.observed.any(axis=1))
    group = np.repeat(groups.number, np.diff(excerpt.row_bounds))[rows]
    cells = group * len(times) + np.searchsorted(times, history.time[rows])
    values = pd.DataFrame(np.where(history.observed[rows], excerpt.values[rows], np.nan))
    sums = values.groupby(cells).sum(min_count=1)
    return np.asarray(sums.reindex(range(len(groups.names) * len(times))), np.float32)


def grids(latest: Latest, steps: pd.DataFrame) -> dict[str, Grid]:
    """By the title of their sheet. They add up `steps`, as the workbook has those."""
    outlook, expected, found = latest.outlook, latest.by_series(steps["expected"]), {}
    (times, cohort), targets = outlook.cohorts, list(outlook.dependence)
    alone = Groups(np.arange(len(cohort)), outlook.series["instrument"].tolist())
    levels = [(column or "All", groups) for column, groups in _groupings(outlook)]
    for period in ["1", *calendar_periods(latest.excerpt.layout)]:
        periods = Periods.of(period, times, outlook.clock)
        spans = pd.DataFrame({"time": times.ravel(), "is_whole": periods.is_whole.ravel()})
        spans = spans.groupby(periods.number.ravel()).min()
        rows, room = [], MOST_GRID_CELLS // (len(spans) * len(targets))
        for level, groups in [*levels, ("Series", alone)]:
            if (room := room - len(groups.names)) < 0 or len(spans) > MOST_GRID_COLUMNS:
                break
            cells = (groups.number[:, None] * len(spans) + periods.number[cohort]).ravel()
            for k, target in enumerate(targets):
                sums = pd.Series(expected[:, :, k].ravel()).groupby(cells).sum()
                values = sums.reindex(range(len(groups.names) * len(spans))).to_numpy()
                keys = pd.DataFrame({"level": level, "instrument": groups.names, "target": target})
                rows.append(keys.join(pd.DataFrame(values.reshape(-1, len(spans)))))
        if rows:
            title = f"By {CALENDAR_PERIODS.get(period, 'step')}"
            found[title] = Grid(
                pd.concat(rows), spans["time"].to_numpy(), spans["is_whole"].to_numpy()
            )
    return found
