import numpy as np
import pandas as pd
import pytest

from pastcast.trainer.baselines import BASELINES
from pastcast.trainer.calibration import fit_shrinkage
from pastcast.trainer.evaluation import Outcomes, assess, evaluate
from pastcast.trainer.forecast import Forecast
from tests.series import bars, panel, problem_of


def skill_of(problem, point):
    outcomes = Outcomes(problem, "test")
    forecasts = {"own": Forecast(point(outcomes)), "last": Forecast(outcomes.last)}
    assessed = {name: assess(own, outcomes) for name, own in forecasts.items()}
    judged = evaluate(assessed, problem=problem, point_baseline="last", interval_baseline=None)
    return judged["own"].skill


def test_a_late_copy_is_named_with_its_delay(tmp_path):
    problem, _ = problem_of(bars(), tmp_path)
    copy = problem.inputs.series.values[problem.origins["test"] - 4, None] + 3
    assert assess(Forecast(copy), Outcomes(problem, "test")).figures["delayed_copy"] == 5


def test_a_smoothed_copy_is_named_and_plain_noise_is_not(tmp_path):
    problem, _ = problem_of(bars(3000), tmp_path)
    outcomes, rng = Outcomes(problem, "test"), np.random.default_rng(0)
    smoothed = pd.DataFrame(problem.inputs.series.values).rolling(15, win_type="triang").mean()
    copy = Forecast(0.9 * smoothed.to_numpy()[outcomes.origins, None])
    assert assess(copy, outcomes).figures["delayed_copy"] == pytest.approx(8, abs=1)
    noise = Forecast(rng.normal(100, 5, outcomes.actual.shape))
    assert assess(noise, outcomes).figures["delayed_copy"] is None


def test_a_dear_instrument_does_not_drown_a_cheap_one(tmp_path):
    frame = pd.concat([bars(price=1).assign(symbol="cheap"), bars(price=1e5).assign(symbol="dear")])
    problem, _ = problem_of(frame, tmp_path)
    only_cheap = skill_of(problem, lambda own: np.where(own.last < 100, own.actual, own.last))
    assert only_cheap.value == pytest.approx(0.5)


def test_a_series_that_has_stopped_at_zero_does_not_decide_the_verdict(tmp_path):
    frame = panel(["A", "gone"])[["time", "symbol", "close"]]
    frame.loc[900:, "close"] = 0
    problem, _ = problem_of(frame, tmp_path)
    skill = skill_of(problem, lambda own: (own.actual + own.last) / 2 + 1e-3)
    assert (skill.verdict, skill.value) == ("better", pytest.approx(0.5, abs=0.01))


@pytest.mark.parametrize("transform", ["log-return", "minmax", "standard"])
def test_repeating_a_price_earns_no_correlation(tmp_path, transform):
    problem, _ = problem_of(bars(), tmp_path, f"forecast.transform={transform}")
    repeated = BASELINES["no-change"](problem)("test")
    assert assess(repeated, Outcomes(problem, "test")).figures["pearson"] is None


@pytest.mark.parametrize(("horizon", "share"), [(1, 1.0), (30, 0.5)])
def test_a_true_forecast_is_kept_and_halved_where_it_cannot_be_tested(tmp_path, horizon, share):
    problem, _ = problem_of(bars(), tmp_path, f"forecast.horizon={horizon}")
    truth = problem.labels(problem.origins["validation"])
    assert fit_shrinkage(problem, point=truth) == pytest.approx([share], abs=0.01)
    assert fit_shrinkage(problem, point=-truth) == [0]
