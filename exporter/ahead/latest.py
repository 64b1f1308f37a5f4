"""The forecast ahead as a source: the rows and the forecasters that a browser makes it from."""

import shutil
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.exporter.ahead.folder import PATH
from pastcast.exporter.bundle.chunks import Ragged
from pastcast.exporter.bundle.excerpt import Excerpt
from pastcast.exporter.bundle.folder import Bundle
from pastcast.exporter.bundle.forecasters import write_networks
from pastcast.exporter.bundle.records import PortableForecaster, Source
from pastcast.exporter.bundle.source import write_source
from pastcast.forecasting.decoding import QUANTILE_NAMES
from pastcast.forecasting.distribution import terms_of
from pastcast.forecasting.feed import Feed
from pastcast.forecasting.forecaster import Forecast, load_forecasters
from pastcast.forecasting.outlook import Outlook
from pastcast.formats.history import History
from pastcast.formats.live import Live

MOST_FILES = 200  # of series and rows
SERIES_KEY = ["instrument", "target"]


@dataclass(frozen=True, eq=False)
class Latest:
    live: Live
    steps: pd.DataFrame  # by series, step and target
    totals: pd.DataFrame  # by series and target
    recorded: pd.DataFrame  # the record's entry for each row of `steps`

    @classmethod
    def of(cls, live: Live, entries: pd.DataFrame) -> "Latest | None":
        """None where no series has a forecast. `entries` are the record's forecasts."""
        steps, totals = live.table("steps"), live.table("totals")
        if steps is None or totals is None:
            return None
        key = [*SERIES_KEY, "origin", "step"]
        mine = entries[entries["model_id"] == live.state.model_id].drop_duplicates(key, keep="last")
        return cls(live, steps, totals, steps[key].astype({"origin": str}).merge(mine, "left", key))

    @cached_property
    def _rows(self) -> tuple[History, Array]:
        """With the origins among them."""
        history = self.live.history()
        ends, names = history.last_rows, pd.Index(history.names)
        return history, ends[names[history.series[ends]].isin(self.totals["instrument"])]

    @cached_property
    def excerpt(self) -> Excerpt:
        (history, origins), state = self._rows, self.live.state
        forecasters = load_forecasters(state.lineup.models, self.live.folder / "models")
        last_rows = origins + state.plan.timing.rows_ahead
        return Excerpt.of(history, forecasters, origins, last_rows=last_rows)

    @cached_property
    def outlook(self) -> Outlook:
        """From the stored forecast, so that no model runs again."""
        (history, origins), state = self._rows, self.live.state
        description = self.excerpt.forecasters[state.headline].description
        limits = history.by_parts(lambda part, rows: Feed(part, description).limits(rows), origins)
        floor, ceiling, _ = map(np.concatenate, zip(*limits, strict=True))
        quantiles = np.stack([self.by_series(self.steps[x]) for x in QUANTILE_NAMES], axis=-1)
        forecast = Forecast(self.by_series(self.steps["forecast"]), quantiles)
        terms, layout = terms_of(forecast, floor=floor, ceiling=ceiling), description.layout
        models = pd.Series(self.by_series(self.steps["model"])[:, 0, 0], origins)
        dependence = state.lineup.dependence_or_prior(layout, series=len(history.names))
        return Outlook.of(history, models, terms, layout, state.labels, dependence)

    def by_series(self, column: pd.Series | Array) -> Array:
        """A column of `steps`, as [series, step, target]."""
        shape = len(self.excerpt.origins), -1, len(self.excerpt.layout.targets)
        return np.asarray(column).reshape(shape)

    def write(self, files: Bundle, *, tested: Bundle) -> Source:
        names = pd.Index(list(self.excerpt.forecasters))
        models = self.by_series(names.get_indexer(self.steps["model"]))
        # The record names no-change where a series is too short for the baseline.
        is_baseline = self.recorded["baseline"] == self.live.state.baseline
        baseline = self.by_series(self.recorded["baseline_forecast"].where(is_baseline))
        series, steps, targets = baseline.shape
        tables = {
            "units": Ragged.each(self.by_series(_usual_errors(self.steps))[:, 0]),
            "model": Ragged.each(models[:, 0, 0]),
            "baseline": Ragged(baseline.reshape(-1, targets), np.arange(series + 1) * steps),
        }
        return write_source(
            files,
            self.excerpt,
            path=PATH,
            networks={name: self._networks(name, files, tested) for name in names},
            most_files=MOST_FILES,
            by_series=tables,
        )

    def _networks(self, name: str, files: Bundle, tested: Bundle) -> dict[str, str]:
        """Writes only the weights that have changed since the test. The bundle has the others."""
        replay, forecaster = tested.contents.replay, self.excerpt.forecasters[name]
        under = f"{PATH}/models/{name}"
        written = write_networks(forecaster, files.folder, under=under)
        if name not in replay.forecasters:
            return written
        file = f"{replay.path}/forecasters/{replay.forecasters.index(name)}.json"
        old = PortableForecaster.model_validate_json((tested.folder / file).read_bytes()).networks
        has_learnt = forecaster.description.learnt_until
        if has_learnt and _weights(files, written) != _weights(tested, old):
            return written
        shutil.rmtree(files.folder / under, ignore_errors=True)
        return old


def _weights(bundle: Bundle, networks: dict[str, str]) -> list[bytes]:
    folders = ((bundle.folder / path).parent for path in networks.values())
    return [file.read_bytes() for folder in folders for file in sorted(folder.glob("*.bin"))]


def _usual_errors(table: pd.DataFrame) -> Array:
    """[row]: about the error to expect of its series, or a positive size in its place."""
    sizes = table[SERIES_KEY].assign(
        error=(table["q95"] - table["q05"]) / 4, size=table["q95"].abs()
    )
    error, size = sizes.groupby(SERIES_KEY).transform("mean").to_numpy().T
    return np.where(error > size * 1e-9, error, np.where(size > 0, size / 100, 1.0))


def decimals(table: pd.DataFrame, *, digits: int) -> Array:
    """[row]: enough to show its series' error to so many digits."""
    return np.asarray((digits - 1 - np.floor(np.log10(_usual_errors(table)))).clip(0, 20), int)


def rounded(table: pd.DataFrame) -> pd.DataFrame:
    """To a thousandth of the error or finer, so that rows can still be added up."""
    scale, figures = 10.0 ** decimals(table, digits=4), table.select_dtypes("floating")
    return table.assign(**{x: np.rint(figures[x] * scale) / scale + 0 for x in figures})
