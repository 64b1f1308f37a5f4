"""What the models learn from new rows: the width of their bands, and on request their weights."""

from dataclasses import replace

import numpy as np

from pastcast.config.models import settings_for
from pastcast.forecasting.ahead import is_ready
from pastcast.forecasting.forecaster import Forecaster
from pastcast.formats.history import History
from pastcast.formats.live import LiveState
from pastcast.terminal import log
from pastcast.trainer.evaluation import totals
from pastcast.trainer.evaluation.calibration import FEWEST_REMEMBERED, Conformity
from pastcast.trainer.models.baselines import BASELINES
from pastcast.trainer.models.defaults import as_methods
from pastcast.trainer.task.origins import at_random
from pastcast.trainer.task.outcomes import Actuals, Outcomes
from pastcast.trainer.task.task import Task, scored_origins
from pastcast.trainer.workflows import identity
from pastcast.trainer.workflows.experiment import refit as refit_all
from pastcast.trainer.workflows.living.live import Living

# What refreshing the calibration may cost: rows through a network, and steps forecast.
MOST_ROWS, MOST_STEPS, FEWEST_ORIGINS = 200_000, 50_000, 64


def actuals_of(living: Living) -> Actuals:
    """Rows count only from where a forecast of them has all that it reads."""
    history, plan = living.history, living.state.plan
    reach = max(forecaster.lookback.state for forecaster in living.forecasters.values())
    usable_from = np.zeros(len(history.names), int)
    usable_from[history.series[history.state_rows]] = history.state_rows + reach
    usable = np.arange(len(history.time)) >= usable_from[history.series] + plan.timing.rows_ahead
    weights = history.observed * usable[:, None] * 1.0
    training = usable & ~history.ahead
    return Actuals.of(history, living.layout, plan, weights=weights, training=training).sample()


def recalibrated(living: Living, actuals: Actuals, *, since: dict[str, int]) -> Living:
    """From forecasts at the origins whose last outcome has just arrived."""
    history, state, plan = actuals.history, living.state, living.state.plan
    origins = scored_origins(actuals, state.periods.test_start, actuals.end)
    seen = np.array([since.get(name, state.periods.test_end) for name in history.names])
    origins = origins[history.time[origins + plan.timing.reach] > seen[history.series[origins]]]
    affordable = min(MOST_ROWS // plan.window, MOST_STEPS // (plan.horizon * len(plan.targets)))
    origins = at_random(origins, max(affordable, FEWEST_ORIGINS))
    forecasters, conformity = dict(living.forecasters), dict(living.conformity)
    for name, scores in living.conformity.items():
        forecaster = forecasters[name]
        able = origins[is_ready(forecaster.described(learnt_until={}), history, origins)]
        if not len(able):
            continue
        outcomes = actuals.after(able)
        if name == state.headline:
            state = _with_totals(state, forecaster, history, outcomes)
        scores = scores.then(Conformity.of(forecaster, history, outcomes))
        time = int(scores.known_at[-1])
        recent = scores.known_at > time - (
            state.periods.test_start - state.periods.validation_start
        )
        conformity[name] = scores = scores.latest(max(recent.sum(), FEWEST_REMEMBERED), by=time)
        # The test period's entries stay, so that `predict` on older rows repeats its forecasts.
        old = forecaster.description.calibration
        kept = int(np.searchsorted(old.times, min(state.periods.test_end, time)))
        forecasters[name] = forecaster.calibrated(
            times=[*old.times[:kept], time],
            widening=[*old.widening[:kept], scores.widening().tolist()],
        )
    return replace(living, state=state, forecasters=forecasters, conformity=conformity)


def _with_totals(
    state: LiveState, forecaster: Forecaster, history: History, outcomes: Outcomes
) -> LiveState:
    """Of the corrections since the test period, only the latest is kept."""
    layout, found = forecaster.description.layout, {}
    before = state.lineup.dependence_or_prior(layout, series=len(history.names))
    refreshed = totals.refreshed(before, forecaster, history, outcomes, state.labels)[0]
    for target, own in refreshed.items():
        *earlier, latest = own.corrections
        kept = [x for x in earlier if x.time < state.periods.test_end]
        found[target] = own.model_copy(update={"corrections": [*kept, latest]})
    return state.model_copy(
        update={"lineup": state.lineup.model_copy(update={"dependence": found})}
    )


def refitted(living: Living, actuals: Actuals) -> Living:
    state, history = living.state, living.history
    learnt = living.forecasters[state.headline].description.learnt_until
    if learnt == history.last_times:
        log("The model has learnt from all these rows already.")
        return living
    task = Task.of_all_rows(actuals, living.layout, start=state.periods.train_start)
    if not task.can_train:
        log("There are too few rows to train further on.")
        return living
    methods = as_methods(
        {name: settings_for(table) for name, table in state.models.items() if table}
    )
    log("Training further.")
    after = refit_all(living.forecasters, BASELINES | methods, task, state.train)
    changed = {name for name in after if after[name] is not living.forecasters[name]}
    if not changed:
        return living
    model_id = identity.digest(state.model_id, state.checksums)[:8]
    identified = {"model_id": model_id, "learnt_until": actuals.end - 1}
    return replace(
        living,
        state=state.model_copy(update=identified),
        forecasters=after
        | {x: after[x].described(learnt_until=history.last_times) for x in changed},
    )
