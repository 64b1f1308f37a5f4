"""Forecasts as objects: from the pretrained network at once, or from a stored run."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from pastcast.api.runs import open_run
from pastcast.config import Data, Settings, Source, load_source
from pastcast.config.loading import with_settings
from pastcast.forecasting.question import Question

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from pastcast.forecasting.ahead import Ahead
    from pastcast.forecasting.outlook import Outlook
    from pastcast.forecasting.tables import Stamp
    from pastcast.formats.dependence import Labels
    from pastcast.trainer.data.table import Table
    from pastcast.trainer.workflows.predict import Predictor

ROWS_TO_READ = 1000
MOST_FINDINGS = 5


class Part(NamedTuple):
    """Some series."""

    ahead: "Ahead"
    stamp: "Stamp"  # gives times the form that they came in
    findings: list[str]  # what reading the data left out or changed
    labels: "Labels"

    @classmethod
    def of(cls, ahead: "Ahead", table: "Table", data: Any) -> "Part":
        from pastcast.trainer.data.audit.patterns import of_a_history

        latest = of_a_history(ahead.history, ahead.layout)
        findings = [finding.message for finding in (*table.findings[:MOST_FINDINGS], *latest)]
        return cls(ahead, _stamp(table, data), findings, table.labels)


@dataclass(frozen=True, eq=False, repr=False)
class Prediction:
    """A forecast from the end of each series."""

    parts: Sequence[Any]  # each a `Part`, or one that a Dask cluster holds
    each: Callable[[Callable[[Part], Any], Sequence[Any]], Iterable[Any]] = map

    @cached_property
    def table(self) -> "pd.DataFrame":
        """A row for each series, step and target, with the columns of `pastcast predict`."""
        return self._gathered(lambda part: part.ahead.steps(part.stamp))

    @cached_property
    def skipped(self) -> dict[str, str]:
        """By series, why it has no forecast."""
        found = self.each(lambda part: part.ahead.skipped, self.parts)
        return {name: reason for skipped in found for name, reason in skipped.items()}

    def steps(
        self, *, quantiles: Sequence[float] = (), above: float | None = None
    ) -> "pd.DataFrame":
        """`table`, with a column for each of these quantiles, and the chance of passing `above`."""
        return self.answer(Question(quantiles=quantiles, above=above))

    def totals(
        self,
        *,
        period: str | int | None = None,
        by: str | Sequence[str] = (),
        overall: bool = False,
        quantiles: Sequence[float] = (),
        above: float | None = None,
    ) -> "pd.DataFrame":
        """A row for each series or group, period and target. `attrs["notes"]` names partial ones.

        Args:
            period: "1d", "1w", "1mo", "3mo", "1y" or a number of steps. By default the horizon.
            by: Columns that have one value for each series. Series that agree in them are added.
            overall: Whether to add all series, under the name `All`.
            quantiles: Further levels, from 0.01 to 0.99.
            above: An amount, for the chance of passing it.
        """
        return self.answer(Question(True, period, by, overall, quantiles, above))

    def paths(self, count: int = 1000, *, seed: int = 0) -> "pd.DataFrame":
        """Sample paths, joint over steps and series: `path, instrument, target, time, value`."""
        from pastcast.forecasting.tables import stamped

        return stamped(self._outlook.paths(count, seed=seed), self._stamp)

    def answer(self, question: Question, *, as_text: bool = False) -> "pd.DataFrame":
        """The rows that the commands print. Their times are ISO 8601 `as_text`."""
        import pandas as pd

        from pastcast.forecasting.tables import spelt, stamped

        if question.is_of_totals:
            stamp = partial(spelt, self._outlook.clock) if as_text else self._stamp
            return stamped(self._outlook.totals(question), stamp)
        table = self._gathered(lambda part: part.ahead.steps()) if as_text else self.table
        if question.explain:
            # Series that end at other times meet other holidays.
            parts = self._gathered(lambda part: part.ahead.parts()).fillna(0)
            table = table.join(parts[sorted(parts, key=lambda name: name == "part_rest")])
        if not len(question.quantiles) and question.above is None:
            return table
        further = pd.concat(self.each(lambda part: part.ahead.by_step(question), self.parts))
        return table.assign(**{x: further[x].to_numpy() for x in further if x not in table})

    def explain(self) -> "pd.DataFrame":
        """`table`, with signed columns `part_*` that add up to `forecast`."""
        return self.answer(Question(explain=True))

    def plot(self, path: str | Path | None = None, *, series: Sequence[str] = ()) -> "Figure":
        """Draws the latest history, the forecast and its bands, and saves that if given a path.

        By default it shows the first few series.
        """
        from pastcast.reporting.plot import plot_forecast

        rows = max(5 * self.table["step"].max(), 60)
        history = self._gathered(lambda part: part.ahead.recent(rows, part.stamp))
        return plot_forecast(history, self.table, series=series, path=path)

    def __repr__(self) -> str:
        left_out = [f"No forecast for {name}. {why}" for name, why in self.skipped.items()]
        return "\n".join([repr(self.table), *left_out[:10]])

    @cached_property
    def _outlook(self) -> "Outlook":
        from pastcast.forecasting.outlook import Outlook

        return Outlook.joined([*self.each(lambda x: x.ahead.outlook(x.labels), self.parts)])

    @cached_property
    def _stamp(self) -> "Stamp":
        stamp: Stamp = next(iter(self.each(lambda part: part.stamp, self.parts)))
        return stamp

    def _gathered(self, ask: Callable[[Part], "pd.DataFrame"]) -> "pd.DataFrame":
        import pandas as pd

        return pd.concat(self.each(ask, self.parts), ignore_index=True)


@dataclass(frozen=True, eq=False)
class StoredForecaster:
    """The models of a run, loaded once."""

    predictor: "Predictor"

    def forecast(self, data: "Data") -> Prediction:
        """Past the end of each series in `data`, which is laid out as the run's was."""
        ahead, table = self.predictor.ahead(str(data) if isinstance(data, Path) else data)
        return Prediction([Part.of(ahead, table, data)])


def forecast(data: "Data", *, horizon: int | None = None, settings: Settings = ()) -> Prediction:
    """Forecasts with the pretrained network. It trains nothing, and writes and prints nothing.

    Args:
        data: A pandas or Dask DataFrame, a data file or folder, a TOML file or a recipe.
        horizon: The steps ahead. By default those of the data's plan, or else one season.
        settings: `KEY=VALUE` strings or a dict, such as `{"data.known": ["promo"]}`.
    """
    source = _source(data, horizon=horizon, settings=settings)
    if hasattr(data, "to_delayed"):
        return _on_a_cluster(source, data)
    return Prediction([_forecast(source)])


def load(out: str | Path, *, model: str | None = None) -> StoredForecaster:
    """The forecaster in an output folder: its headline, or the model named."""
    from pastcast.forecasting.ahead import Candidates
    from pastcast.trainer.workflows.predict import Predictor

    run = open_run(out)
    return StoredForecaster(Predictor(run, Candidates.stored(run, model)))


def predict(
    out: str | Path,
    data: "Data",
    *,
    model: str | None = None,
    totals: bool = False,
    **question: Any,
) -> "pd.DataFrame":
    """The rows of `pastcast predict`, whose times are ISO 8601 text.

    It also takes the options of `Prediction.totals`.
    """
    from pastcast.reporting.forecast import log_skipped

    asked, prediction = Question(totals, **question), load(out, model=model).forecast(data)
    log_skipped(prediction.skipped)
    return prediction.answer(asked, as_text=True)


def cross_validate(
    data: "Data",
    *,
    horizon: int | None = None,
    folds: int = 3,
    step: int | None = None,
    settings: Settings = (),
) -> "pd.DataFrame":
    """What `forecast` would have said at earlier times, beside what happened.

    The last fold ends with the data, and origins lie `step` rows apart, by default a horizon. The
    rows are laid out as in `predictions.parquet`.
    """
    from pastcast.forecasting.tables import stamped
    from pastcast.trainer.workflows import quick

    source = _source(data, horizon=horizon, settings=settings)
    table = _read(source)
    rows = quick.cross_validate(table, source.config, folds=folds, step=step)
    times = {name: table.clock.times(rows[name]) for name in ("origin", "time")}
    return stamped(rows.assign(**times), _stamp(table, data))


def _source(data: "Data", *, horizon: int | None, settings: Settings) -> Source:
    source = load_source(data, settings=settings)
    changes = {} if horizon is None else {"forecast.horizon": horizon}
    return replace(source, config=with_settings(source.config, changes))


def _read(source: Source) -> "Table":
    from pastcast.trainer.data.reading import read_table

    return read_table(source.config.data, frame=source.frame)


def _forecast(source: Source) -> Part:
    from pastcast.trainer.data.audit.patterns import of_holidays
    from pastcast.trainer.workflows import quick

    table = _read(source)
    ahead = quick.forecast(table, source.config)
    part, given = Part.of(ahead, table, source.frame), source.config.forecast.holidays
    place = given or next(iter(ahead.origins[0][1].description.places), None)
    part.findings.extend(x.message for x in of_holidays(table, place, is_set=bool(given)))
    return part


def _on_a_cluster(source: Source, frame: Any) -> Prediction:
    """Each series' rows are brought into one partition, and each partition is forecast apart."""
    import dask

    from pastcast.trainer.data.reading import series_columns_of

    def on_partition(rows: "pd.DataFrame") -> list[Part]:
        return [_forecast(replace(source, frame=rows))] if len(rows) else []

    def each(ask: Callable[[Part], Any], partitions: Sequence[Any]) -> Iterable[Any]:
        answers = dask.delayed(lambda parts: list(map(ask, parts)))
        return chain.from_iterable(dask.compute(*map(answers, partitions)))

    # A few rows of every partition show which columns name the series.
    heads = frame.map_partitions(lambda rows: rows.head(ROWS_TO_READ)).compute()
    columns = series_columns_of(heads, source.config.data)
    named = with_settings(source.config, {"data.instrument": columns} if columns else {})
    source = replace(source, config=named)
    frame = frame.shuffle(on=columns) if columns else frame.repartition(npartitions=1)
    return Prediction(dask.persist(*map(dask.delayed(on_partition), frame.to_delayed())), each)


def _stamp(table: "Table", data: Any) -> "Stamp":
    """Times come back as they were given: with no zone, in a DataFrame's zone, or else in UTC."""
    import pandas as pd

    clock, given = table.clock, getattr(data, "index", None)
    if isinstance(data, pd.DataFrame):
        given = next((data[name] for name in table.time_columns if name in data), given)
    if clock.kind == "steps" or not pd.api.types.is_datetime64_any_dtype(given):
        return clock.stamps if table.has_zone else clock.local
    if (zone := pd.DatetimeIndex(given).tz) is None:
        return clock.local
    if clock.dates_only:
        return lambda times: clock.stamps(times).tz_localize(zone, nonexistent="shift_forward")
    return lambda times: clock.stamps(times).tz_convert(zone)
