"""Scores the record as the test period was scored, and says where the two part."""

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.forecasting.forecaster import Forecast
from pastcast.formats.manifest import Manifest, Plan, Skill
from pastcast.formats.record import (
    KEY,
    Comparison,
    Note,
    Promise,
    Record,
    RivalSummary,
    Running,
    Summary,
    Trace,
    Track,
    counting,
)
from pastcast.judge import judge, margin_of_mean, totals_by_time
from pastcast.trainer.evaluation.alerts import alerts_of
from pastcast.trainer.evaluation.scores import Losses
from pastcast.trainer.task.origins import evenly
from pastcast.trainer.task.outcomes import Outcomes
from pastcast.wording import overrides_sentence

MOST_POINTS, MOST_TRACES, MOST_NOTES = 200, 12, 20
# From a 95% margin to a 99.5% one: the record is looked at again after every update.
LOOKED_AT_OFTEN = 1.43
FEWEST_TIMES = 10


def summarise(record: Record, manifest: Manifest) -> Summary:
    issued, counted = record.forecasts, record.counted
    test = manifest.models[manifest.headline].test
    promised = Promise(skill=test.skill, coverage=test.coverage)
    scored = record.current(manifest.plan.targets).dropna(subset="actual")
    scored = scored.assign(time=scored["outcome_time"])
    live, backfill = (scored[scored["backfilled"] == late] for late in (False, True))
    return Summary(
        issued=len(counted),
        scored=int(counted["actual"].count()),
        backfilled=int(counted["backfilled"].sum()),
        corrected=int(counted["is_corrected"].sum()),
        alerts=alerts_of(scored.assign(order=_in_order(scored["time"]))) if len(scored) else [],
        first_issued=issued["issued"].iloc[0] if len(issued) else None,
        last_issued=issued["issued"].iloc[-1] if len(issued) else None,
        promised=promised,
        live=_track(live, manifest.plan, promised) if len(live) else None,
        backfill=_track(backfill, manifest.plan, promised) if len(backfill) else None,
        rivals={
            name: _rival(name, counting(rows), scored, manifest.plan)
            for name, rows in record.rivals.groupby("model", sort=False)
        },
        notes=[Note(**note) for note in record.notes[-MOST_NOTES:].to_dict("records")],
    )


def _rival(name: str, theirs: pd.DataFrame, scored: pd.DataFrame, plan: Plan) -> RivalSummary:
    both = theirs[[*KEY, "backfilled", "forecast"]].merge(scored, on=KEY, suffixes=("", "'"))
    live, backfill = (both[both["backfilled"] == late] for late in (False, True))
    return RivalSummary(
        issued=len(theirs),
        scored=len(both),
        backfilled=int(theirs["backfilled"].sum()),
        last_issued=theirs["issued"].max(),
        live=_comparison(name, live, plan) if len(live) else None,
        backfill=_comparison(name, backfill, plan) if len(backfill) else None,
    )


def _comparison(name: str, rows: pd.DataFrame, plan: Plan) -> Comparison:
    """Overrides come from few origins, so their errors are taken by the outcome's time."""
    outcomes = _outcomes(rows.assign(origin=rows["time"]), plan)
    rival, model = (_losses(rows[name], outcomes) for name in ("forecast", "forecast'"))
    skill = judge(
        losses=rival.point,
        baseline_losses=model.point,
        horizon=max(int(rows["step"].max()), plan.timing.delay),
        baseline=" or ".join(rows["model"].unique()),
    )
    changed = int((rows["forecast"] != rows["forecast'"]).sum())
    return Comparison(
        count=len(rows),
        changed=changed,
        mae=rival.mae,
        model_mae=model.mae,
        skill=skill,
        sentence=overrides_sentence(name, skill, count=len(rows), changed=changed),
    )


def _in_order(times: pd.Series) -> Array:
    """Numbers that sort as these times do."""
    codes, distinct = pd.factorize(times)
    numbers = pd.to_numeric(distinct, errors="coerce")
    keys = distinct if numbers.isna().any() else numbers
    return np.asarray(np.argsort(keys.argsort())[codes])


def _outcomes(rows: pd.DataFrame, plan: Plan) -> Outcomes:
    """Each forecast row stands as an origin of its own, and each series and target as a series."""
    series = rows.groupby(["instrument", "target"]).ngroup().to_numpy()
    origin, time = _in_order(rows["origin"]), _in_order(rows["time"])
    actual, last = (rows[name].to_numpy()[:, None, None] for name in ("actual", "last_value"))
    origins_of_each_outcome = pd.Series(origin).groupby([series, time]).nunique()
    return Outcomes(
        plan=plan.model_copy(update={"targets": ["any"], "horizon": 1}),
        origins=np.zeros(len(rows), int),
        series=series,
        origin_time=origin,
        known_at=time,
        time=time[:, None],
        actual=actual,
        weights=np.ones(actual.shape),
        last=last,
        naive_error=np.zeros(actual.shape),
        flat=np.zeros(actual.shape, bool),
        overlap=max(int(origins_of_each_outcome.max()), plan.timing.delay),
    )


def _losses(forecast: pd.Series, outcomes: Outcomes) -> Losses:
    return Losses.of(Forecast(forecast.to_numpy()[:, None, None]), outcomes)


def _track(rows: pd.DataFrame, plan: Plan, promised: Promise) -> Track:
    outcomes, points = _outcomes(rows, plan), (rows["forecast"], rows["baseline_forecast"])
    model, baseline = (_losses(point, outcomes) for point in points)
    skill = judge(
        losses=model.point.sum(axis=1),
        baseline_losses=baseline.point.sum(axis=1),
        horizon=outcomes.overlap,
        baseline=" or ".join(rows["baseline"].unique()),
    )
    inside = rows["actual"].between(rows["q05"], rows["q95"]).to_numpy()
    errors = [
        np.abs(x - rows["actual"]).to_numpy() * outcomes.point_weights.ravel() for x in points
    ]
    warnings = [_skill_warning(skill, promised.skill), _band_warning(inside, outcomes, promised)]
    return Track(
        count=len(rows),
        mae=model.mae,
        baseline_mae=baseline.mae,
        skill=skill,
        coverage=inside.mean(),
        warnings=[warning for warning in warnings if warning],
        running=_running(rows["time"], outcomes.known_at, *errors, inside),
        traces=_traces(rows.assign(order=outcomes.known_at, made=outcomes.origin_time)),
    )


def _skill_warning(seen: Skill, promised: Skill) -> str | None:
    if seen.value is None or seen.low is None or promised.value is None:
        return None
    doubt = 0 if promised.low is None else promised.value - promised.low
    if (
        promised.value - seen.value
        <= LOOKED_AT_OFTEN * np.hypot(seen.value - seen.low, doubt) + 0.005
    ):
        return None
    return (
        f"The forecasts have done worse than in the test, by more than chance explains: their "
        f"skill is {seen.value:+z.1%}, and was {promised.value:+z.1%}."
    )


def _band_warning(inside: Array, outcomes: Outcomes, promised: Promise) -> str | None:
    hits, counts = (
        totals_by_time(x, time=outcomes.origin_time) for x in (inside * 1.0, np.ones(len(inside)))
    )
    if promised.coverage is None or len(counts) < FEWEST_TIMES:
        return None
    seen, independent = inside.mean(), len(counts) / outcomes.overlap
    # A short run with no miss has no spread of its own, so the binomial's is the least.
    least = 2 * np.sqrt(0.09 / (independent * np.sqrt(len(np.unique(outcomes.series)))))
    margin = margin_of_mean((hits - seen * counts) / counts.mean(), outcomes.overlap)
    # The test's own coverage is a sample too, so anything between it and 90% is as promised.
    nearest = np.median([seen, promised.coverage, 0.9])
    # A break widens the record's own margin, and must not excuse itself by that.
    margin = np.clip(np.inf if margin is None else margin, least, 2 * least)
    if abs(seen - nearest) <= LOOKED_AT_OFTEN * margin:
        return None
    return (
        f"The 90% band has been too {'narrow' if seen < nearest else 'wide'}, by more than chance "
        f"explains: it held {seen:.0%} of the outcomes, and {promised.coverage:.0%} in the test."
    )


def _running(times: pd.Series, order: Array, *by_row: Array) -> list[Running]:
    """by_row: the model's errors, the baseline's, and whether the band held the outcome."""
    error, baseline, hits = (totals_by_time(x * 1.0, time=order).cumsum() for x in by_row)
    _, first, counts = np.unique(order, return_index=True, return_counts=True)
    coverage = hits / counts.cumsum()
    return [
        Running(
            time=times.iloc[first[n]],
            skill=1 - error[n] / baseline[n] if baseline[n] else None,
            coverage=coverage[n],
        )
        for n in evenly(np.arange(len(first)), MOST_POINTS)
    ]


def _traces(rows: pd.DataFrame) -> list[Trace]:
    series = ["instrument", "target"]
    rows = rows[rows.groupby(series, sort=False).ngroup() < MOST_TRACES]
    latest = rows.sort_values(["order", "made"], kind="stable").drop_duplicates(
        [*series, "order"], keep="last"
    )
    latest = latest.rename(columns={"time": "times", "q05": "low", "q95": "high"})
    lists = ["times", "actual", "forecast", "low", "high"]
    return [
        Trace(instrument=name, target=target, **part[-MOST_POINTS:][lists].to_dict("list"))
        for (name, target), part in latest.groupby(series)
    ]
