import numpy as np
import pytest

from benchmarks.judge import NULL_CASES, share_better
from pastcast.judge import judge


@pytest.mark.parametrize("case", NULL_CASES)
def test_equal_forecasters_are_rarely_called_better(case):
    assert share_better(**NULL_CASES[case], skill=0) <= 0.05


def test_a_true_skill_of_a_tenth_is_found_in_600_rows():
    assert share_better(rows=600, skill=0.1) >= 0.8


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
