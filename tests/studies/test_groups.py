import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from pastcast.cli import app
from pastcast.formats.run import Run
from pastcast.trainer.evaluation.diagnosis import break_down
from pastcast.trainer.evaluation.diagnosis.leaks import column_with_the_label
from tests.series import bars, baseline, demand, on_the_test, panel, prepared


def ridge_groups(frame, *settings):
    """Groups need only forecasts, so a baseline stands in for the headline network."""
    run = prepared(frame, *settings)
    task, outcomes = run.dataset.task, run.holdout.outcomes
    point = on_the_test(run, baseline(run, "ridge")).point
    names = {"clock": task.layout.clock, "names": task.history.names}
    groups = break_down(outcomes, forecast=point, baseline=outcomes.last, **names)
    # Each series has a row ahead, which the file lacks.
    return outcomes.origins - outcomes.series, point.ravel(), {x.name: x for x in groups}


def test_a_group_is_scored_on_its_own_weighted_rows():
    frame = panel(["AAA", "BBB"], rows=1000, memory=0.6)
    frame["trust"] = np.random.default_rng(0).uniform(0.5, 2, len(frame))
    origins, forecast, groups = ridge_groups(frame, "data.weight=trust")
    own = frame.symbol.to_numpy()[origins] == "BBB"
    close, rows, forecast = frame.close.to_numpy(), origins[own], forecast[own]
    last, actual, weights = close[rows], close[rows + 1], frame.trust.to_numpy()[rows + 1]
    error, no_change = (np.average(abs(x - actual), weights=weights) for x in (forecast, last))
    covariance = np.cov(np.log(actual / last), np.log(forecast / last), aweights=weights)
    group = groups["BBB"]
    assert (group.count, group.caution) == (len(rows), None)
    assert [group.weight, group.mae, group.skill, group.pearson] == pytest.approx(
        [
            weights.sum(),
            error,
            1 - error / no_change,
            covariance[0, 1] / np.sqrt(covariance.diagonal().prod()),
        ]
    )
    for by in ("period", "instrument", "target"):
        assert sum(own.count for own in groups.values() if own.by == by) == len(origins)


def test_small_and_flat_groups_are_marked():
    flat = bars(seed=5).assign(symbol="FLAT", open=7.0, high=7.0, low=7.0, close=7.0)
    late = bars(seed=6).assign(symbol="LATE")[-30:]
    frame = pd.concat([panel(["AAA"]), flat, late])
    groups = ridge_groups(frame, "forecast.window=16")[2]
    cautions = [groups[name].caution for name in ("AAA", "FLAT", "LATE")]
    assert cautions == [None, "too flat", "too small"]
    assert groups["FLAT"].skill is None and groups["FLAT"].pearson is None


def test_many_series_make_up_for_a_short_period():
    frame = panel([f"S{number}" for number in range(32)], rows=100)
    groups = ridge_groups(frame, "forecast.window=8")[2].values()
    assert {(x.by, x.caution) for x in groups} == {
        ("period", None),
        ("target", None),
        ("instrument", "too small"),
    }


@pytest.mark.parametrize(
    ("frame", "settings"),
    [
        (bars(), []),
        (bars(), ["forecast.transform=minmax", 'forecast.features=["high", "low"]']),
        (panel(["AAA", "BBB"], memory=0.9), []),
        (demand().assign(heat=lambda own: own.demand.shift(1)), ["data.target=demand"]),
    ],
)
def test_honest_columns_are_not_taken_for_the_label(frame, settings):
    assert column_with_the_label(prepared(frame, *settings).dataset) is None


def test_a_later_steps_return_is_found_among_the_inputs():
    frame = bars().assign(ahead=lambda own: own.close.shift(-3) / own.close - 1)
    settings = ["forecast.horizon=3", 'forecast.extra_features=["ahead"]']
    assert column_with_the_label(prepared(frame, *settings).dataset)[0] == "ahead"


def test_a_run_holds_a_diagnosis_of_every_kind_and_report_prints_it(trained):
    manifest = Run.open(trained).manifest
    printed = CliRunner().invoke(app, ["report", str(trained)]).output
    assert set(manifest.groups) == {"validation", "test"} and "BBB" in printed
    for name, network in manifest.networks.items():
        if network.members:
            assert network.diagnosis is None
            continue
        chosen, diagnosis = network.history[network.best_epoch - 1], network.diagnosis
        assert diagnosis.gap == pytest.approx(
            100 * chosen.validation_loss / chosen.train_loss - 100
        )
        assert network.mode == "steps" or [x.name for x in diagnosis.features] == manifest.inputs
        assert f"Diagnosis of {name}" in printed
    assert manifest.networks["cnn-bilstm"].diagnosis.penalty_share > 0
