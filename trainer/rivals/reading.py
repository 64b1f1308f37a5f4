"""Reads `data.rivals` and `[rivals.NAME]`. `docs/rivals.md` states the layouts."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from statistics import NormalDist

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.clock import Clock
from pastcast.config import Config, DataConfig
from pastcast.config.rivals import RivalConfig
from pastcast.errors import UserError, did_you_mean
from pastcast.forecasting.decoding import QUANTILE_NAMES, QUANTILES
from pastcast.formats.history import History
from pastcast.formats.manifest import Plan
from pastcast.trainer.data.reading.cells import Sheet
from pastcast.trainer.data.reading.finding import find_tables, naming
from pastcast.trainer.data.reading.numbers import read_numbers
from pastcast.trainer.data.table import NONE, Table
from pastcast.trainer.rivals.sheet import NIXTLA, ForecastSheet, time_keys

MOST_RIVALS = 20
_BAND_EDGE = re.compile(r"(.+)-(lo|hi)-(\d+(?:\.\d+)?)")
_NO_MODELS = {*NIXTLA, "target", "split", "step", "index"}


@dataclass(frozen=True)
class RivalForecasts:
    """Each is [forecast]. Rows are those of the history of all periods."""

    origins: Array
    rows: Array
    targets: Array
    point: Array
    quantiles: Array | None = None  # [forecast, quantile]
    notes: list[str] = field(default_factory=list)


def read_rivals(
    config: Config, table: Table, plan: Plan, history: History, *, taken: Collection[str]
) -> dict[str, RivalForecasts]:
    """By name. One whose name is `taken` by a model of the run gets another."""
    steps = {name.casefold(): x.step for name, x in config.rivals.items() if x.step}
    for name in steps.keys() - {column.casefold() for column in table.rivals}:
        raise UserError(
            f"rivals.{name}.step is for a column of the data. Add {name} to data.rivals."
        )
    found = [
        (x, _column(x, steps.get(x.casefold(), 1), table, plan, history)) for x in table.rivals
    ]
    for name, settings in config.rivals.items():
        if settings.path:
            found += _file(name, settings, table, plan, history)
    if len(found) > MOST_RIVALS:
        raise UserError(
            f"{len(found)} rivals are over the limit of {MOST_RIVALS}. Pick one of a table's "
            "models with rivals.NAME.model."
        )
    rivals: dict[str, RivalForecasts] = {}
    for name, forecasts in found:
        while name.casefold() in {other.casefold() for other in (*taken, *rivals)}:
            name += " (rival)"
        rivals[name] = forecasts
    return rivals


def _column(name: str, step: int, table: Table, plan: Plan, history: History) -> RivalForecasts:
    if len(plan.targets) > 1:
        raise UserError(
            f"With several targets, it is unclear which the column {name} forecasts. Give it as "
            "a table with a target column, in rivals.NAME.path."
        )
    if step > plan.horizon:
        raise UserError(
            f"{name} was made {step} steps ahead, and the run forecasts only {plan.horizon}. "
            f"Raise forecast.horizon to {step}."
        )
    values = table.columns[name].to_numpy()
    rows = history.rows_at(table.series, table.time)
    origins = rows - plan.timing.leads[step - 1]
    kept = (rows >= 0) & (origins >= history.start[rows]) & np.isfinite(values)
    return RivalForecasts(origins[kept], rows[kept], np.zeros(kept.sum(), int), values[kept])


def _rows(history: History, clock: Clock, *, series: Array, time: Array) -> Array:
    """-1 where the history has no such row."""
    keyed = replace(history, time=time_keys(clock, history.time))
    return keyed.rows_at(series, time_keys(clock, time))


def _file(
    name: str, settings: RivalConfig, table: Table, plan: Plan, history: History
) -> Iterator[tuple[str, RivalForecasts]]:
    assert settings.path is not None
    if not settings.path.is_file():
        raise UserError(f"There is no file {settings.path}. Check rivals.{name}.path.")
    sheet = next(find_tables(DataConfig(path=settings.path)))
    with naming(sheet.file, sheet.advice):
        source = _Source(sheet, table.clock, plan, history)
        models = source.models()
        if settings.model and settings.model not in models:
            raise UserError(
                f"It has no model {settings.model}. {did_you_mean(settings.model, models)}"
            )
        if only := settings.model or (name in models and name):
            models = {only: models[only]}
        for model, columns in models.items():
            yield name if len(models) == 1 else model, source.forecasts(*columns)


# A model's rows in a table, the column of its point forecast, and its quantiles' by level.
_Columns = tuple[Array, str, dict[float, str]]


class _Source(ForecastSheet):
    """A table of forecasts, with its keys matched to the data's."""

    def __init__(self, sheet: Sheet, clock: Clock, plan: Plan, history: History) -> None:
        super().__init__(sheet, clock)
        if not {"origin", "time"} <= set(self.cells):
            raise UserError(
                "A table of forecasts needs the columns origin, time and forecast, or else "
                "cutoff, ds and one for each model."
            )
        self.first_lead = plan.timing.first_lead
        self.target, series = self.targets(plan.targets), self.series(history.names)
        self.origin, self.time = self.times("origin"), self.times("time")
        self.origins = _rows(history, clock, series=series, time=self.origin)
        self.rows = _rows(history, clock, series=series, time=self.time)
        self.is_known = (series >= 0) & (self.target >= 0)
        self._check_outcomes(history, plan.targets)

    def models(self) -> dict[str, _Columns]:
        cells, everywhere = self.cells, np.ones(len(self.cells), bool)
        if "forecast" in cells and not any(map(_BAND_EDGE.fullmatch, cells)):
            bands = {q: x for q, x in zip(QUANTILES, QUANTILE_NAMES, strict=True) if x in cells}
            if "model" not in cells:
                return {"forecast": (everywhere, "forecast", bands)}
            which, names = pd.factorize(cells["model"].astype("str"))
            return {name: (which == n, "forecast", bands) for n, name in enumerate(names)}
        edges = [match for name in cells if (match := _BAND_EDGE.fullmatch(name))]
        models: dict[str, _Columns] = {
            name: (everywhere, name, {})
            for name in cells
            if name not in {*_NO_MODELS, *(edge[0] for edge in edges)}
            and name.strip()
            and not re.fullmatch(r"Unnamed: \d+|column ?\d+", name, re.IGNORECASE)
            and read_numbers(cells[name], self.formats.get(name)) is not None
        }
        for edge in edges:
            if edge[1] in models and 0 < (width := float(edge[3]) / 100) < 1:
                level = (1 + (width if edge[2] == "hi" else -width)) / 2
                models[edge[1]][2][round(level, 6)] = edge[0]
        if not models:
            raise UserError("It has no column of forecasts.")
        return models

    def forecasts(self, rows: Array, column: str, bands: dict[float, str]) -> RivalForecasts:
        point, notes = self.numbers(column), []
        rows = rows & np.isfinite(point)
        # A label belongs to its origin's own row.
        late = rows & (self.time != NONE) & (self.time < self.origin + self.first_lead)
        if late.any():
            time, origin = (self.clock.spell(x[late][0]) for x in (self.time, self.origin))
            notes.append(
                f"Left out {late.sum():,} of its forecasts, whose time is not after their origin, "
                f"such as that for {time} from {origin}."
            )
        if unknown := np.count_nonzero(rows & ~self.is_known):
            notes.append(
                f"Left out {unknown:,} of its forecasts, of series or targets that the run lacks."
            )
        rows &= ~late & self.is_known & (self.origins >= 0) & (self.rows >= 0)
        keys = pd.DataFrame({"origin": self.origins, "row": self.rows, "target": self.target})[rows]
        clashes = keys.assign(point=point[rows]).drop_duplicates().duplicated(list(keys))
        if clashes.any():
            time, origin = (self.clock.spell(x[clashes.idxmax()]) for x in (self.time, self.origin))
            raise UserError(f"It has different forecasts for {time} from {origin}. Keep one.")
        given = {level: self.numbers(name)[rows] for level, name in sorted(bands.items())}
        quantiles = _quantiles(point[rows], given, notes)
        origins, forecast_rows, targets = keys.to_numpy().T
        return RivalForecasts(origins, forecast_rows, targets, point[rows], quantiles, notes)

    def _check_outcomes(self, history: History, targets: list[str]) -> None:
        """Where the table repeats the outcomes, they show that it is about the same rows."""
        if "actual" not in self.cells:
            return
        theirs = self.numbers("actual")
        values = np.column_stack([history.columns[name] for name in targets])
        shared = (self.rows >= 0) & self.is_known & np.isfinite(theirs)
        shared[shared] = history.observed[self.rows[shared], self.target[shared]]
        ours, theirs = values[self.rows[shared], self.target[shared]], theirs[shared]
        differs = ~np.isclose(theirs, ours, rtol=1e-3, atol=0)
        if differs.sum() > len(differs) / 2:
            time = self.clock.spell(self.time[shared][differs][0])
            raise UserError(
                f"Its outcomes are not the data's: at {time} it has {theirs[differs][0]:g}, and "
                f"the data {ours[differs][0]:g}. Check its target, its units and its time zone."
            )


def _quantiles(point: Array, given: dict[float, Array], notes: list[str]) -> Array | None:
    """From those given, by ascending level. Between and beyond them, a normal curve's shape."""
    if not any(np.isfinite(values).any() for values in given.values()):
        return None
    if not all(np.isfinite(x).all() for x in given.values()) or not min(given) < 0.5 < max(given):
        notes.append("Its bands are incomplete, and were left out.")
        return None
    if set(QUANTILES) - {0.5, *given}:
        notes.append("The quantiles that it lacks were interpolated.")
    levels, columns = zip(*sorted(({0.5: point} | given).items()), strict=True)
    known, wanted = (np.array([NormalDist().inv_cdf(x) for x in xs]) for xs in (levels, QUANTILES))
    below = (np.searchsorted(known, wanted, side="right") - 1).clip(0, len(known) - 2)
    share = (wanted - known[below]) / np.diff(known)[below]
    values = np.sort(np.column_stack(columns), axis=1)
    return np.asarray(values[:, below] * (1 - share) + values[:, below + 1] * share)
