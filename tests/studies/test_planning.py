"""Folds, searches and jobs, with no fit."""

import tomllib
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pastcast.config import load_source
from pastcast.config.loading import with_settings
from pastcast.config.studies import BacktestConfig, SweepConfig
from pastcast.errors import UserError
from pastcast.trainer.data.reading import read_table
from pastcast.trainer.features.dataset import Dataset
from pastcast.trainer.task.planning import choose_periods
from pastcast.trainer.task.task import prepare
from pastcast.trainer.workflows.studies.folds import make_folds, without_test
from pastcast.trainer.workflows.studies.jobs import FoldFit, Job, kept_paths
from pastcast.trainer.workflows.studies.search import search
from tests.series import bars, panel, saved


def loaded(frame, folder, *settings):
    config = load_source(saved(frame, folder), settings=["forecast.window=8", *settings]).config
    table = read_table(config.data)
    return config, table, choose_periods(table, config)


@pytest.fixture(scope="module")
def four(tmp_path_factory):
    return loaded(panel("ABCD", rows=400), tmp_path_factory.mktemp("four"))


@given(
    folds=st.integers(1, 8),
    mode=st.sampled_from(["expanding", "sliding"]),
    horizon=st.integers(1, 5),
)
def test_folds_follow_each_other_and_no_label_crosses_a_boundary(four, folds, mode, horizon):
    config, table, periods = four
    cuts = make_folds(table, periods, BacktestConfig(folds=folds, mode=mode))
    assert len(cuts) == folds and cuts[-1].periods.test_end == periods.test_start
    assert all(a.periods.test_end == b.periods.test_start for a, b in pairwise(cuts))
    spans = [(cut.periods.train_start, cut.periods.validation_start) for cut in cuts]
    lengths = [int(np.ptp(np.searchsorted(table.time[:400], span))) for span in spans]
    assert len(set(lengths)) == (1 if mode == "sliding" else folds)
    fold, config = cuts[0].periods, with_settings(config, {"forecast.horizon": horizon})
    task, holdout = prepare(table, config, fold)
    train = task.actuals.after(task.origins["train"])
    for split, seen in (
        ("train", train),
        ("validation", task.validation),
        ("test", holdout.outcomes),
    ):
        times, (start, end) = seen.time[seen.weights[..., 0] > 0], fold.bounds(split)
        assert start <= times.min() and times.max() < end


def test_held_out_instruments_take_turns_and_touch_no_fit(four):
    config, table, periods = four
    cuts = make_folds(table, periods, BacktestConfig(hold_out=True))
    assert [cut.held_out for cut in cuts] == [(0, 3), (1,), (2,)]
    config = with_settings(config, {"forecast.transform": "standard"})
    task, holdout = prepare(table, config, cuts[0].periods, held_out=(0, 3))
    used = {split: set(task.history.series[rows]) for split, rows in task.origins.items()}
    used["test"] = set(holdout.history.series[holdout.outcomes.origins])
    assert used == {"train": {1, 2}, "validation": {1, 2}, "test": {0, 3}}
    centre = Dataset.of(task, config.forecast).signals.close.anchor
    assert set(centre.operation.values) == {"B", "C"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"hold_out": ["E"]}, "not an instrument"),
        ({"hold_out": list("ABCD")}, "no instrument to train on"),
        ({"folds": 100, "scored": 0.1}, "too few for 100 folds"),
    ],
)
def test_impossible_folds_are_refused(four, settings, message):
    with pytest.raises(UserError, match=message):
        make_folds(*four[1:], BacktestConfig(**settings))


def sweep_config(text):
    return SweepConfig(**tomllib.loads(text))


def test_a_grid_crosses_values_with_settings_that_change_together():
    config = sweep_config("""
        values.train.epochs = [1, 2]
        together = {"models.a.l2" = [0.1, 0.2], "models.a.units" = [[4], [8, 8]]}""")
    found = [tuple(point.values()) for point in search(config, seed=0)]
    assert found == [(0.1, [4], 1), (0.1, [4], 2), (0.2, [8, 8], 1), (0.2, [8, 8], 2)]


def test_a_random_search_is_seeded_and_stays_in_its_ranges():
    config = sweep_config("""
        trials = 60
        values."models.a.l2" = {low = 1e-5, high = 0.1, log = true}
        values.forecast.window = {low = 8, high = 10}""")
    points = search(config, seed=1)
    assert points == search(config, seed=1) != search(config, seed=2)
    assert {point["forecast.window"] for point in points} == {8, 9, 10}
    strengths = [point["models.a.l2"] for point in points]
    assert min(strengths) >= 1e-5 and max(strengths) <= 0.1 and np.median(strengths) < 0.01


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("sweep.seeds=1", "nothing to sweep"),
        ("sweep.values.split.test_start=[2021-01-01]", "cannot be swept"),
        ("sweep.values.train.epochs=3", "needs a list"),
        ("sweep.values.train.epochs={low = 1, high = 9}", "set sweep.trials"),
        ("sweep.values.train.epochs={low = 9, high = 1}", "low below its high"),
        ('sweep.together={"train.epochs" = [1], "train.stride" = [1, 2]}', "one length"),
    ],
)
def test_a_mistaken_sweep_is_explained(setting, message):
    with pytest.raises(UserError, match=message):
        search(load_source(settings=[setting]).config.sweep, seed=0)


def test_the_l2_study_tries_five_strengths_for_each_kind_of_layer():
    config = load_source("gold-l2").config
    trials = [with_settings(config, point) for point in search(config.sweep, seed=0)]
    models = [trial.models["cnn-bilstm"] for trial in trials]
    assert [model.l2_recurrent for model in models] == [0.0001, 0.001, 0.01, 0.05, 0.1]
    assert all(len({own.l2_conv, own.l2_recurrent, own.l2_dense}) == 3 for own in models)


def test_a_kept_fit_is_not_reused_for_other_data_settings_or_code(tmp_path):
    model = tmp_path / "model.py"

    def kept(frame, code, *settings):
        model.write_text(code)
        kind = f"models.own.kind={model}:make"
        config, table, periods = loaded(frame, tmp_path, kind, *settings)
        job = Job.of(FoldFit, config, without_test(periods))
        return kept_paths([job], table, tmp_path)[0]

    first = kept(bars(), "# one")
    assert kept(bars(), "# one", "title=Another") == first
    others = [
        kept(bars(seed=1), "# one"),
        kept(bars(), "# two"),
        kept(bars(), "# one", "train.seed=1"),
    ]
    assert len({first, *others}) == 4


def test_a_job_carries_the_users_model_file(tmp_path):
    model = tmp_path / "model.py"
    model.write_text("# mine")
    config, _, periods = loaded(bars(), tmp_path, f"models.own.kind={model}:make")
    job = Job.of(FoldFit, config, without_test(periods))
    model.unlink()
    with job.unpacked() as there:
        file, _, function = there.models["own"].kind.rpartition(":")
        assert (Path(file).read_text(), function) == ("# mine", "make")
