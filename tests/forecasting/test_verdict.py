"""Whatever the forecasts, the sentence agrees with the scores."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pastcast.forecasting.decoding import NORMAL_QUANTILES
from pastcast.forecasting.forecaster import Forecast
from pastcast.trainer.evaluation.diagnosis.groups import break_down
from pastcast.trainer.evaluation.scores import assess, evaluate, scope_of
from pastcast.trainer.evaluation.verdict import from_stored_scores, sentence, verdict_of
from pastcast.wording import BASELINES, direction
from tests.series import bars, demand, panel, prepared

OTHERS = ["no-change", "drift", "ridge"]


@cache
def outcomes_of(case):
    dear = pd.concat([bars(price=1).assign(symbol="a"), bars(price=1e4, seed=1).assign(symbol="b")])
    frame, horizon = {
        "one": (bars(), 1),
        "short": (bars(140), 10),
        "uneven": (dear, 2),
        "many short": (panel([f"s{n}" for n in range(14)], 140), 10),
    }[case]
    return prepared(frame, f"forecast.horizon={horizon}").holdout.outcomes


def forecast_of(outcomes, knowledge, *, noise=0.0, width=1.0, seed=0):
    """It knows a share of each move. `knowledge` may differ between odd and even series."""
    move = outcomes.actual - outcomes.last
    size = 0.01 * outcomes.last * np.sqrt(np.arange(1, move.shape[1] + 1))[:, None]
    share = np.resize(knowledge, 2)[outcomes.series % 2, None, None]
    point = outcomes.last + share * move
    point += noise * size * np.random.default_rng(seed).normal(size=move.shape)
    return Forecast(point, point[..., None] + width * size[..., None] * NORMAL_QUANTILES)


def scored(outcomes, forecasts, chosen="no-change"):
    assessed = {name: assess(forecast, outcomes) for name, forecast in forecasts.items()}
    baselines = [name for name in forecasts if name != "model"]
    scores = evaluate(
        assessed, point_baseline=chosen, interval_baseline=chosen, baselines=baselines
    )
    return scores, {name: scores[name].mae for name in baselines}, assessed


def said(case, model, chosen="no-change", **others):
    outcomes = outcomes_of(case)
    forecasts = {"no-change": forecast_of(outcomes, 0), "model": forecast_of(outcomes, **model)}
    forecasts |= {name: forecast_of(outcomes, **other) for name, other in others.items()}
    scores, errors, _ = scored(outcomes, forecasts, chosen)
    return sentence("It", scores["model"], errors)


def signed(size, way):
    return float(size) / 100 * (1 if way == "lower" else -1)


shares = st.sampled_from([0, 0, 0.003, -0.01, 0.02, -0.3, 0.3, 0.6])
styles = st.fixed_dictionaries(
    {
        "knowledge": st.one_of(shares, st.tuples(shares, shares)),
        "noise": st.sampled_from([0, 0, 0.05, 0.5]),
        "width": st.sampled_from([0.05, 0.7, 1, 3]),
        "seed": st.integers(0, 9),
    }
)


@settings(max_examples=120)
@given(
    st.sampled_from(["one", "short", "uneven", "many short"]),
    st.tuples(styles, styles, styles),
    st.sampled_from(OTHERS),
    st.booleans(),
)
def test_the_sentence_agrees_with_the_scores(case, three, chosen, migrated):
    outcomes = outcomes_of(case)
    forecasts = {"no-change": forecast_of(outcomes, 0)}
    for name, style in zip(["drift", "ridge", "model"], three, strict=True):
        forecasts[name] = forecast_of(outcomes, **style)
    scores, errors, assessed = scored(outcomes, forecasts, chosen)
    test = scores["model"]
    if migrated:
        test = from_stored_scores(test, {name: scores[name] for name in OTHERS})
    text, verdict = sentence("It", test, errors), verdict_of(test, errors)
    lead, _, rest = text.partition(": ")
    loss = {name: x.point_losses.sum() for name, x in assessed.items()}
    skill = {name: 1 - loss["model"] / loss[name] for name in OTHERS}

    assert (verdict == "better") == ("beats every" in lead)
    assert (verdict == "worse") == ("is worse" in lead or "does better" in lead)
    if verdict == "better":
        assert min(skill.values()) > 0 and test.mae < min(errors.values())
    if verdict == "worse":
        assert min(skill.values()) < 0 and test.mae > min(errors.values())
    if "beats" in lead:
        assert skill["no-change"] > 0 and test.mae < errors["no-change"]
    if "no better than doing nothing" in lead:
        assert skill["no-change"] <= 0.02
    assert ("too few rows" in lead) == (case == "short")
    is_flat = (forecasts["model"].point == outcomes.last).all()
    assert ("only repeat the last value" in rest) == is_flat

    figure = r"its error is (?:about the same|([\d.]+)% (lower|higher))[^.(]*"
    interval = r"(?:\(95% interval, ([\d.]+)% ?(lower|higher)? to ([\d.,]+)% (lower|higher)\))?"
    claims = re.findall(rf"(?:Against [^(]*\(([\w-]+)\), ([^,]*), )?{figure}{interval}", rest)
    assert is_flat or claims[0][0] == ""
    for name, standing, size, way, near, near_way, far, far_way in claims:
        true = skill[name or "no-change"]
        assert signed(size or 0, way) == pytest.approx(true, abs=0.0006 if size else 0.005)
        if "best" in standing:
            assert true <= min(skill.values()) + 2e-4
        if near:
            ends = sorted([signed(near, near_way or far_way), signed(far, far_way)])
            stored = test.against[name or "no-change"]
            assert ends == pytest.approx([stored.low, stored.high], abs=0.0006)
            assert list(np.sign(ends)) == list(np.sign([stored.low, stored.high])) or 0 in ends

    assert f"{test.coverage:.1%} of outcomes" in rest
    if re.search(r"% better than those", rest):
        assert test.coverage >= 0.8
        assert all(
            assessed["model"].quantile_losses.sum() < assessed[x].quantile_losses.sum()
            for x in OTHERS
        )


def test_a_baseline_that_validation_passed_over_still_counts():
    text = said("one", {"knowledge": -0.3}, "ridge", ridge={"knowledge": -1})
    assert text.startswith("It is worse than doing nothing: its error is 30.0% higher")


def test_a_large_gain_on_doing_nothing_is_told_though_a_simple_method_wins():
    text = said("one", {"knowledge": 0.56}, "ridge", ridge={"knowledge": 0.7})
    assert text.startswith("It beats doing nothing, but a simple method does better")
    assert "56.0% lower than repeating" in text and BASELINES["ridge"] in text


def test_too_few_rows_are_named_and_many_series_make_up_for_them():
    assert "too few rows" in said("short", {"knowledge": 0.6, "noise": 0.2})
    text = said("many short", {"knowledge": 0.6, "noise": 0.2})
    assert text.startswith("It beats doing nothing") and "intervals compare series" in text


def test_a_flat_line_is_no_delayed_copy():
    outcomes = outcomes_of("one")
    flat = Forecast(90 + 1e-4 * outcomes.last)
    assert assess(flat, outcomes).figures["delayed_copy"] is None


def test_a_hit_rate_stands_beside_that_of_always_saying_up():
    outcomes = outcomes_of("one")
    calls = assess(Forecast(outcomes.last + 1), outcomes).figures["direction"]
    rose = (outcomes.actual > outcomes.last).mean()
    assert calls.hit_rate == calls.share_up == pytest.approx(rose)
    assert f"was right in {max(rose, 1 - rose):.1%}" in direction("It", calls)


def test_a_flat_forecast_of_series_of_different_size_has_no_correlation():
    frames = [demand(500, seed=n).assign(town=f"t{n}") for n in range(3)]
    frame = pd.concat(x.assign(demand=x.demand * 3**n) for n, x in enumerate(frames))
    run = prepared(frame)
    outcomes, task = run.holdout.outcomes, run.dataset.task
    flat = 987.6 * 3.0 ** outcomes.series[:, None, None]
    assert assess(Forecast(flat), outcomes).figures["pearson"] is None
    options = {"baseline": flat, "clock": task.layout.clock, "names": task.history.names}
    assert {group.pearson for group in break_down(outcomes, forecast=flat, **options)} == {None}
    perfect = break_down(outcomes, forecast=outcomes.actual, **options)
    assert [group.pearson for group in perfect] == pytest.approx([1] * len(perfect))


def test_the_scope_is_what_gaps_left_to_score():
    whole, ended = bars(1000, freq="D"), bars(1000, freq="D", seed=1)[:800]
    broken = whole[(whole.index < 900) | (whole.index % 40 < 10)]
    run = prepared(
        pd.concat([broken.assign(symbol="A"), ended.assign(symbol="B")]),
        "split.test_start=2022-04-30",
    )
    task, outcomes = run.dataset.task, run.holdout.outcomes
    start = task.periods.test_start
    scope = scope_of(
        run.holdout.history, outcomes.origins, outcomes.weights, plan=task.plan, start=start
    )
    assert pd.Timestamp(scope.last, unit="us") == whole.time[899]
    assert (scope.rows, scope.rows_in_period, scope.unscored) == (50, 70, ["B"])
