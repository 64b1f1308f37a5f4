"""Writes the test period: its source, the baselines' overlays, and `checks/N.dat` by network."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.exporter.bundle.chunks import Ragged
from pastcast.exporter.bundle.excerpt import Excerpt
from pastcast.exporter.bundle.folder import Bundle
from pastcast.exporter.bundle.forecasters import write_networks
from pastcast.exporter.bundle.overlays import overlay_chunks, write_overlays
from pastcast.exporter.bundle.overview import outline, peaks, summarise
from pastcast.exporter.bundle.records import ClockSettings, NetworkEntry, ReplayIndex
from pastcast.exporter.bundle.source import write_source
from pastcast.forecasting.forecaster import load_forecasters
from pastcast.formats.manifest import NO_CHANGE
from pastcast.formats.run import Run

PATH = "data"
RANGES = f"{PATH}/ranges"
MOST_FILES = 360  # of series and rows


@dataclass(frozen=True, eq=False)
class ReplayWriter:
    run: Run
    excerpt: Excerpt
    weights: Array  # [origin, step, target]

    @classmethod
    def of(cls, run: Run) -> "ReplayWriter":
        """It ends at the last row that was scored."""
        scored, leads = run.test_origins(), run.manifest.plan.timing.leads
        last_rows = scored.origins + (scored.weights.any(axis=2) * leads).max(axis=1)
        forecasters = load_forecasters(run.manifest.networks, run.editions[-1])
        excerpt = Excerpt.of(run.history(), forecasters, scored.origins, last_rows=last_rows)
        return cls(run, excerpt, scored.weights)

    def write(self, bundle: Bundle) -> ReplayIndex:
        manifest, excerpt = self.run.manifest, self.excerpt
        plan, clock = manifest.plan, manifest.clock
        source = write_source(
            bundle,
            excerpt,
            path=PATH,
            networks={
                name: write_networks(forecaster, bundle.folder, under=f"models/{name}")
                for name, forecaster in excerpt.forecasters.items()
            },
            most_files=MOST_FILES,
            by_series=self._overview(),
            by_row={f"skill/{name}": self._skill(name) for name in manifest.networks},
        )
        units = np.repeat(self._units, np.diff(excerpt.origin_bounds), axis=0)
        baselines = write_overlays(
            bundle, excerpt, manifest, self._forecasts, path=PATH, units=units
        )
        for number, name in enumerate(manifest.networks):
            bundle.write_tables(f"{PATH}/checks/{number}", self._checks(name))
        if ranges := self.run.ranges():
            read = [column for column in ranges.columns if column.name in excerpt.history.columns]
            bundle.write_json(RANGES, ranges.model_copy(update={"columns": read}))
        return ReplayIndex(
            **dict(source),
            clock=ClockSettings(
                numbered=clock.kind == "steps",
                dates_only=clock.dates_only,
                step=clock.step,
                timezone=clock.timezone,
            ),
            window=plan.window,
            horizon=plan.horizon,
            lookahead=plan.lookahead,
            networks=[NetworkEntry(name=x, mode=y.mode) for x, y in manifest.networks.items()],
            baselines=baselines,
            headline=manifest.headline,
            point_baseline=manifest.point_baseline,
        )

    def _forecasts(self, model: str, columns: list[str]) -> Array:
        """[origin, step, target, column], with NaN where a forecast is not scored."""
        table = np.full((*self.weights.shape, len(columns)), np.nan)
        if self.run.manifest.models[model].test.count == np.count_nonzero(self.weights):
            for number, column in enumerate(columns):
                values = self.run.predictions(model, columns=[column])[column]
                table[..., number][self.weights != 0] = values
            return table
        # A rival may cover only some origins.
        rows = self.run.predictions(model)
        history, origins = self.excerpt.history, self.excerpt.origins
        series = pd.Index(history.names).get_indexer(rows["instrument"])
        time = self.run.manifest.clock.times(rows["origin"])
        origin = np.searchsorted(origins, history.rows_at(series, time))
        target = pd.Index(self.excerpt.layout.targets).get_indexer(rows["target"])
        table[origin, rows["step"] - 1, target] = rows[columns].to_numpy(float)
        return table

    @cached_property
    def _errors(self) -> dict[str, Array]:
        """By model, the weighted sum of absolute errors over the steps, as [origin, target]."""
        manifest, errors = self.run.manifest, {}
        actual = self._forecasts(manifest.headline, ["actual"])[..., 0]
        for name in {*manifest.networks, manifest.point_baseline, NO_CHANGE}:
            error = np.abs(self._forecasts(name, ["forecast"])[..., 0] - actual)
            errors[name] = np.nansum(error * self.weights, axis=1)
        return errors

    @cached_property
    def _units(self) -> Array:
        """[series, target]: the mean no-change error, or a positive size in its place."""
        origins, rows = self.excerpt.origin_bounds[:-1], self.excerpt.row_bounds[:-1]
        weight = np.add.reduceat(self.weights.sum(axis=1, dtype=np.float64), origins)
        error = np.add.reduceat(self._errors[NO_CHANGE], origins)
        size = np.maximum.reduceat(np.nan_to_num(np.abs(self.excerpt.values)), rows)
        fallback = np.where(size > 0, size / 100, 1.0)  # a series that never moves
        return np.asarray(
            np.divide(error, weight, out=fallback.astype(np.float64), where=error > 0)
        )

    def _by_series(self, by_origin: Array, function: Callable[[Array], Array]) -> Ragged:
        return Ragged(by_origin, self.excerpt.origin_bounds).mapped(function)

    def _skill(self, name: str) -> Array:
        """[row, target]: the running skill at each origin, in hundredths of a percent.

        It is NaN while the baseline has made no error.
        """
        error, rival = (
            self._by_series(self._errors[x], partial(np.cumsum, axis=0)).values
            for x in (name, self.run.manifest.point_baseline)
        )
        table = np.full(self.excerpt.values.shape, np.nan, np.float32)
        table[self.excerpt.origins] = np.round(
            (1 - error / np.where(rival, rival, np.nan)) * 10_000
        )
        return table

    def _overview(self) -> dict[str, Ragged]:
        manifest, excerpt, errors = self.run.manifest, self.excerpt, self._errors
        rival, counts = errors[manifest.point_baseline], np.diff(excerpt.origin_bounds)
        usual = np.add.reduceat(rival, excerpt.origin_bounds[:-1]) / counts[:, None]
        usual = np.repeat(np.where(usual, usual, 1), counts, axis=0)
        highest = partial(peaks, horizon=manifest.plan.horizon)
        tables = {
            "units": Ragged.each(self._units),
            "firstOrigin": Ragged.each(overlay_chunks(excerpt, manifest).places),
            "level": self._by_series(excerpt.values[excerpt.origins], outline),
            "volatile": self._by_series(errors[NO_CHANGE], highest),
        }
        for name in manifest.networks:
            gain = (rival - errors[name]) / usual
            tables[f"gain/{name}"] = self._by_series(gain, lambda x: summarise(x).round(3))
            tables[f"best/{name}"] = self._by_series(gain, highest)
            tables[f"worst/{name}"] = self._by_series(-gain, highest)
        return tables

    def _checks(self, name: str) -> dict[str, Array]:
        """Python's outputs at a few origins. Those past a series' end would tell of its plan."""
        checks, excerpt = self.run.checks(name), self.excerpt
        series = excerpt.history.series
        rows = np.searchsorted(excerpt.taken, checks.origins)
        ends = np.searchsorted(series, series[rows], side="right")
        inside = rows[:, None] + excerpt.layout.timing.leads < ends[:, None]
        return {
            "series": np.searchsorted(excerpt.row_bounds, rows, side="right") - 1,
            "row": rows - np.searchsorted(series, series[rows]),
            "outputs": np.where(inside[..., None, None], checks.outputs, np.nan).ravel(),
        }
