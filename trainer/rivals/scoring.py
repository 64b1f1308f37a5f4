"""Scores each rival, and the run's own forecasts on just the rows that the rival covers."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np

from pastcast.arrays import Array
from pastcast.errors import UserError
from pastcast.forecasting.forecaster import Forecast
from pastcast.formats.manifest import ModelRecord, Rival, Scope, Split
from pastcast.trainer.evaluation.scores import Losses, assess, judged
from pastcast.trainer.evaluation.verdict import rival_sentence, verdict_of
from pastcast.trainer.rivals.reading import RivalForecasts
from pastcast.trainer.task.outcomes import Outcomes
from pastcast.trainer.task.task import Holdout, Task

UNREAL_SKILL = 0.95  # over the best baseline
# The share of exact hits is suspect beyond twice that of a plain guess, and this much more.
UNREAL_HITS = 0.05
FEWEST_HITS = 5


@dataclass(frozen=True)
class Covered:
    """A rival on one split."""

    origins: Array  # [origin]: which of the split's it covers
    outcomes: Outcomes  # after those, with no weight where it has no forecast
    forecast: Forecast
    others: dict[str, Losses] = field(default_factory=dict)  # of the run's models, on these rows

    @classmethod
    def of(cls, rival: RivalForecasts, outcomes: Outcomes) -> "Covered | None":
        plan = outcomes.plan
        index = np.searchsorted(outcomes.origins, rival.origins).clip(max=len(outcomes.origins) - 1)
        step = rival.rows - rival.origins - plan.timing.first_lead
        kept = (outcomes.origins[index] == rival.origins) & (step >= 0) & (step < plan.horizon)
        kept[kept] = outcomes.weights[index[kept], step[kept], rival.targets[kept]] > 0
        if not kept.any():
            return None
        origins, index = np.unique(index[kept], return_inverse=True)
        part, entries = outcomes.part(origins), (index, step[kept], rival.targets[kept])
        weights, point = np.zeros_like(part.weights), part.last + np.zeros_like(part.actual)
        weights[entries], point[entries] = part.weights[entries], rival.point[kept]
        quantiles = None
        if rival.quantiles is not None:
            quantiles = np.repeat(point[..., None], rival.quantiles.shape[1], axis=-1)
            quantiles[entries] = rival.quantiles[kept]
        # Fewer origins, or nearer steps, overlap less.
        ends = part.known_at if plan.lookahead else part.time[:, step[kept].max()]
        times = np.unique(part.origin_time)
        within = np.searchsorted(times, ends) - np.searchsorted(times, part.origin_time)
        overlap = int(np.clip(within.max(), 1, part.overlap))
        if len(times) <= overlap:
            overlap = part.overlap
        return cls(
            origins, replace(part, weights=weights, overlap=overlap), Forecast(point, quantiles)
        )


@dataclass(frozen=True)
class Contest:
    """One rival against a run."""

    splits: dict[Split, Covered]
    notes: list[str]

    @classmethod
    def of(cls, name: str, rival: RivalForecasts, task: Task, holdout: Holdout) -> "Contest":
        """A rival's rows are those of the holdout's history."""
        validation, test = task.validation, holdout.outcomes
        rows = holdout.history.rows_at(validation.series, validation.origin_time)
        validation = replace(validation, origins=rows)
        both: dict[Split, Outcomes] = {"validation": validation, "test": test}
        splits = {split: x for split in both if (x := Covered.of(rival, both[split]))}
        if "test" not in splits:
            first, last = map(task.layout.clock.spell, np.sort(test.origin_time)[[0, -1]])
            thinned = f", one in every {holdout.stride}" * (holdout.stride > 1)
            raise UserError(
                f"The rival {name} has none of the test's forecasts, which are made from {first} "
                f"to {last}{thinned}, up to step {task.plan.horizon}. "
                + " ".join([*rival.notes, "Forecast from those origins, or change [split]."])
            )
        return cls(splits, rival.notes)

    def meet(self, model: str, split: Split, forecast: Forecast) -> None:
        if covered := self.splits.get(split):
            covered.others[model] = Losses.of(forecast.part(covered.origins), covered.outcomes)

    def record(
        self,
        name: str,
        *,
        headline: str,
        point_baseline: str,
        interval_baseline: str | None,
        baselines: Collection[str],
        scope: Scope,
    ) -> ModelRecord:
        """After it has met every model."""
        assessed = {split: assess(x.forecast, x.outcomes) for split, x in self.splits.items()}
        scores = {
            split: judged(
                assessed[split],
                covered.others,
                point_baseline=point_baseline,
                interval_baseline=interval_baseline,
                baselines=baselines,
            )
            for split, covered in self.splits.items()
        }
        covered, test = self.splits["test"], scores["test"]
        ours, theirs = covered.others[headline], assessed["test"].losses
        doubts = find_doubts(
            covered, skill=min(skill.value or 0 for skill in test.against.values())
        )
        rival = Rival(
            origins=len(covered.origins),
            steps=(np.flatnonzero(covered.outcomes.weights.any(axis=(0, 2))) + 1).tolist(),
            headline_mae=ours.mae,
            headline_skill=ours.skill(theirs, name),
            headline_quantile_skill=ours.quantile_skill(theirs, name),
            suspect=bool(doubts),
            notes=[*doubts, *self.notes],
        )
        errors = {baseline: covered.others[baseline].mae for baseline in baselines}
        return ModelRecord(
            validation=scores.get("validation"),
            test=test,
            rival=rival,
            verdict="inconclusive" if doubts else verdict_of(test, errors),
            sentence=rival_sentence(name, rival, test, scope, covered.outcomes.plan.horizon),
        )


def find_doubts(covered: Covered, *, skill: float) -> list[str]:
    """Counts often equal a forecast by chance, as they then equal the last value or the mode."""
    outcomes, scored = covered.outcomes, covered.outcomes.weights > 0
    actual = outcomes.actual[scored]
    hits = np.isclose(covered.forecast.point[scored], actual, rtol=1e-6, atol=0)
    unmoved = (outcomes.actual == outcomes.last)[scored]
    by_chance = max(
        unmoved.mean(), (np.unique(actual, return_counts=True)[1].max() - 1) / len(actual)
    )
    advice = "Check that it was made before the outcome was known."
    if hits.sum() >= FEWEST_HITS and hits.mean() > min(
        2 * by_chance + UNREAL_HITS, (1 + by_chance) / 2
    ):
        return [
            f"{hits.mean():.0%} of its forecasts are suspiciously equal to the outcome. {advice}"
        ]
    if skill > UNREAL_SKILL:
        return [
            f"Its error is suspiciously small, {1 - skill:.1%} of the best baseline's. {advice}"
        ]
    return []
