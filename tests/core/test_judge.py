import numpy as np
import pytest

from benchmarks.judge import NULL_CASES, SHORT_CASES, share_called
from pastcast.judge import judge


@pytest.mark.parametrize("case", NULL_CASES)
def test_equal_forecasters_are_rarely_called_better(case):
    assert share_called(**NULL_CASES[case], skill=0) <= 0.05


def test_a_true_skill_of_a_tenth_is_found_in_600_rows():
    assert share_called(rows=600, skill=0.1) >= 0.8


@pytest.mark.parametrize(
    ("ratio", "verdict"),
    [(0.99, "better"), (0.996, "inconclusive"), (1.004, "inconclusive"), (1.01, "worse")],
)
def test_a_sure_skill_must_also_pass_half_a_percent(ratio, verdict):
    losses = np.random.default_rng(0).exponential(size=500)
    skill = judge(losses=ratio * losses, baseline_losses=losses, horizon=1, baseline="b")
    assert (skill.verdict, skill.value) == (verdict, pytest.approx(1 - ratio))


def test_forecasts_that_all_overlap_get_no_interval():
    losses = np.random.default_rng(0).exponential(size=100)
    skill = judge(losses=losses / 2, baseline_losses=losses, horizon=50, baseline="b")
    assert (skill.verdict, skill.low) == ("inconclusive", None)


def test_nothing_beats_a_perfect_baseline():
    skill = judge(losses=np.ones(50), baseline_losses=np.zeros(50), horizon=1, baseline="b")
    assert (skill.verdict, skill.value) == ("worse", None)


@pytest.mark.parametrize("case", SHORT_CASES)
def test_equal_forecasters_of_many_short_series_are_rarely_called_better(case):
    assert share_called(**SHORT_CASES[case]) <= 0.05


def test_many_series_show_a_skill_that_the_period_is_too_short_for():
    assert share_called(rows=69, horizon=29, series=28, correlation=0.3, skill=0.2) >= 0.7


def test_copies_of_one_short_series_are_no_more_evidence_than_it():
    mine, other = np.random.default_rng(0).exponential(size=(2, 40, 1)) * np.ones(30)
    assert judge(losses=mine / 2, baseline_losses=other, horizon=20, baseline="b").low is None
