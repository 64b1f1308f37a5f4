"""The forecast ahead as one joint distribution, and the answers that it gives."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.clock import Clock
from pastcast.errors import UserError, did_you_mean
from pastcast.forecasting import paths
from pastcast.forecasting.decoding import QUANTILES
from pastcast.forecasting.distribution import EXPECTED, KNOTS, Distribution
from pastcast.forecasting.paths import PATH_LEVELS, Strands
from pastcast.forecasting.periods import Periods
from pastcast.forecasting.question import CALENDAR_PERIODS, Question
from pastcast.formats.dependence import Dependence, Labels, merged_labels
from pastcast.formats.forecaster import Layout
from pastcast.formats.history import History

ALL, NO_LABEL = "All", "(none)"
MOST_PATH_ROWS = 50_000_000


@dataclass(frozen=True)
class Groups:
    number: Array  # [series], from 0
    names: list[str]

    @classmethod
    def by(cls, columns: Iterable[str], series: Sequence[str], labels: Labels) -> Self:
        """In the order of their first series. With no column, all are one group."""
        spelt = {name.casefold(): name for name in labels} | {name: name for name in labels}
        cells = []
        for column in dict.fromkeys(columns):
            if not (name := spelt.get(column) or spelt.get(column.strip().casefold())):
                hint = did_you_mean(column, labels) if labels else "This data has none."
                raise UserError(
                    f"Series cannot be grouped by {column}. That needs a column with one value "
                    f"for each series. {hint}"
                )
            cells.append([labels[name].get(one) or NO_LABEL for one in series])
        if not cells:
            return cls(np.zeros(len(series), int), [ALL])
        number, found = pd.factorize(pd.Series(list(zip(*cells, strict=True))))
        return cls(number, list(map(" ".join, found)))


@dataclass(frozen=True, eq=False)
class Outlook:
    """Times are as they are stored."""

    series: pd.DataFrame  # model, instrument and origin
    times: Array  # [series, step]
    terms: Array  # [series, step, target, term]
    clock: Clock
    labels: Labels
    dependence: dict[str, Dependence]  # by target

    @classmethod
    def of(
        cls,
        history: History,
        models: pd.Series,
        terms: Array,
        layout: Layout,
        labels: Labels,
        dependence: dict[str, Dependence],
    ) -> Self:
        """models: each series' model, by the row of its origin."""
        origins = models.index.to_numpy()
        names = pd.Index(history.names).take(history.series[origins])
        series = pd.DataFrame(
            {"model": models.to_numpy(), "instrument": names, "origin": history.time[origins]}
        )
        times = history.time[origins[:, None] + layout.timing.leads]
        return cls(series, times, terms, layout.clock, labels, dependence)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The first one's errors stand for all."""
        first = parts[0]
        if not parts[1:]:
            return first
        return replace(
            first,
            series=pd.concat([part.series for part in parts], ignore_index=True),
            times=np.concatenate([part.times for part in parts]),
            terms=np.concatenate([part.terms for part in parts]),
            labels=merged_labels(*(part.labels for part in parts)),
        )

    @cached_property
    def cohorts(self) -> tuple[Array, Array]:
        """Their times [cohort, step], and each series' cohort."""
        _, firsts, cohort = np.unique(self.times[:, 0], return_index=True, return_inverse=True)
        return self.times[firsts], cohort

    def groups(self, columns: Iterable[str]) -> Groups:
        return Groups.by(columns, self.series["instrument"].tolist(), self.labels)

    def strands(self, groups: Groups, target: int) -> Strands:
        correlation = list(self.dependence.values())[target].correlation
        terms, cohort = self.terms[:, :, target], self.cohorts[1]
        return Strands.of(terms, correlation, group=groups.number, cohort=cohort)

    def totals(self, question: Question) -> pd.DataFrame:
        """A row for each group, period and target. `attrs["notes"]` names the partial periods."""
        periods = Periods.of(question.period, self.cohorts[0], self.clock)
        alone = Groups(np.arange(len(self.series)), self.series["instrument"].tolist())
        levels = [self.groups(question.columns)] if question.columns else []
        levels += [self.groups(())] if question.overall else []
        parts = [self._totals(groups, periods, question) for groups in levels or [alone]]
        table = pd.concat(parts, ignore_index=True)
        table.attrs["notes"] = self._notes(question, periods)
        return table

    def paths(self, count: int, *, seed: int) -> pd.DataFrame:
        series, steps, targets = self.terms.shape[:3]
        if not 1 <= count <= (most := MOST_PATH_ROWS // (series * steps * targets)):
            raise UserError(
                f"Ask for 1 to {most:,} paths, which is at most {MOST_PATH_ROWS:,} rows. "
                "For sums, use totals(), which has no such limit."
            )
        if np.isnan(self.terms[..., KNOTS]).any():
            raise UserError("This model has no bands, and so no paths. Choose another.")
        random = np.random.default_rng(seed)
        values = [
            paths.sample(self.terms[:, :, k], dependence.correlation, count=count, random=random)
            for k, dependence in enumerate(self.dependence.values())
        ]
        path, one, target, step = np.indices((count, series, targets, steps), np.int32)
        columns = {
            "path": path.ravel(),
            "instrument": pd.Index(self.series["instrument"]).take(one.ravel()),
            "target": pd.Index(list(self.dependence)).take(target.ravel()),
            "time": self.times[one, step].ravel(),
            "value": np.stack(values).transpose(3, 1, 0, 2).ravel(),
        }
        return pd.DataFrame(columns, copy=False)

    def _totals(self, groups: Groups, periods: Periods, question: Question) -> pd.DataFrame:
        cells = self._cells(groups, periods)
        size, span = (x.unstack(fill_value=1).to_numpy() for x in (cells["size"], cells["span"]))
        members = self.series.groupby(groups.number).agg({"model": "first", "origin": "max"})
        group, period = (cells.index.get_level_values(n).to_numpy() for n in (0, 1))
        tables, origin = [], members["origin"].to_numpy()
        for k, (target, dependence) in enumerate(self.dependence.items()):
            strands = self.strands(groups, k)
            correction = dependence.correction(size=size, span=span, origin=origin[:, None])
            answers = [
                Distribution(PATH_LEVELS, sums.reshape(-1, len(PATH_LEVELS))).answers(
                    [*QUANTILES, *question.quantiles], question.above
                )
                for _, sums in strands.sums(periods.number, *correction)
            ]
            columns = {
                "model": members["model"].to_numpy()[group],
                "instrument": pd.Index(groups.names).take(group),
                "target": target,
                "origin": origin[group],
                "first": cells["first"].to_numpy(),
                "last": cells["last"].to_numpy(),
                "total": strands.added(strands.terms[..., EXPECTED], periods.number)[group, period],
            }
            figures = pd.concat(answers).iloc[group * size.shape[1] + period]
            tables.append(pd.DataFrame(columns).join(figures.reset_index(drop=True)))
        return pd.concat(tables).sort_index(kind="stable")

    def _cells(self, groups: Groups, periods: Periods) -> pd.DataFrame:
        """By group and period: its first time and its last, and its series and steps."""
        times, cohort = self.cohorts
        steps = pd.DataFrame(
            {"cohort": np.indices(times.shape)[0].ravel(), "period": periods.number.ravel()}
        )
        spans = steps.assign(time=times.ravel()).groupby(["cohort", "period"], as_index=False)
        spans = spans["time"].agg(first="min", last="max", span="size")
        members = pd.DataFrame({"group": groups.number, "cohort": cohort})
        sizes = members.groupby(["group", "cohort"], as_index=False).size()
        rules = {"first": "min", "last": "max", "span": "max", "size": "sum"}
        return sizes.merge(spans).groupby(["group", "period"]).agg(rules)

    def _notes(self, question: Question, periods: Periods) -> list[str]:
        (times, cohort), notes = self.cohorts, []
        noun = CALENDAR_PERIODS.get(str(question.period), "period")
        for number in np.unique(periods.number[-1][~periods.is_whole[-1]]):
            first, last = map(self.clock.spell, times[-1][periods.number[-1] == number][[0, -1]])
            notes.append(
                f"The total from {first} to {last} is partial: the forecast covers only that "
                f"part of its {noun}."
            )
        if behind := int((cohort < cohort.max()).sum()):
            notes.append(
                f"{behind:,} of the {len(cohort):,} series end before the others. Their forecasts "
                "start and stop earlier, and so count in the first and last totals only in part."
            )
        return notes
