import random
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from pastcast.config import load_source
from pastcast.errors import UserError
from pastcast.trainer import networks
from pastcast.trainer.experiment import assess_split, run_experiment
from pastcast.trainer.fitting import inference
from pastcast.trainer.fitting.label_swap import LabelSwap
from pastcast.trainer.fitting.loop import Hooks
from pastcast.trainer.fitting.loss import criterion_of, keras_loss, loss_of, packed_labels
from pastcast.trainer.fitting.network import fit_network, shape_of
from pastcast.trainer.fitting.regimes import make_regime
from pastcast.trainer.networks.shape import Shape
from tests.series import bars, demand, panel, problem_of, tiny


def judged(frame, folder, *settings):
    problem, config = problem_of(frame, folder, *settings)
    experiment = run_experiment(problem, config)
    test = experiment.evaluate(assess_split(problem, experiment.forecasters, "test"))
    return test[experiment.headline]


def test_a_planted_signal_is_learnt(tmp_path):
    options = [*tiny("lstm"), "train.epochs=8", "forecast.baselines=['drift', 'ewma']"]
    test = judged(bars(4000, memory=0.6), tmp_path, *options)
    assert test.skill.verdict == test.quantile_skill.verdict == "better"
    assert test.skill.value == pytest.approx(0.2, abs=0.05)  # 1 - sqrt(1 - 0.6 ** 2)
    assert test.coverage == pytest.approx(0.9, abs=0.04)
    assert test.delayed_copy is None


def test_a_random_walk_shows_no_skill(tmp_path):
    test = judged(bars(4000), tmp_path, *tiny("lstm"), "train.epochs=8")
    assert test.skill.verdict == "inconclusive"
    assert abs(test.skill.value) < 0.005
    assert test.delayed_copy == 1


def test_a_season_is_learnt_with_no_settings_for_it(tmp_path):
    options = ["models.mlp.kind=mlp", "forecast.horizon=24"]
    test = judged(demand(24 * 240), tmp_path, *options, "forecast.baselines=['seasonal-naive']")
    assert (test.skill.baseline, test.skill.verdict) == ("seasonal-naive", "better")


def test_the_cnn_bilstm_has_its_published_size():
    config = load_source("stocks").config.models["cnn-bilstm"]
    model = networks.build(Shape(window=60, features=6, horizon=1, targets=1), config)
    seven_quantiles = 7 * (50 + 1)
    assert model.count_params() == 314_621 + seven_quantiles


@pytest.mark.parametrize("name", ["lstm", "gru"])
def test_an_interrupted_fit_resumes_to_the_same_weights(tmp_path, name):
    problem, config = problem_of(bars(memory=0.5), tmp_path, *tiny(name), "train.epochs=4")
    seen = []

    def interrupt(history, model):
        seen.append(len(history))
        if seen == [1, 2, 3]:
            raise KeyboardInterrupt

    def fit(hooks):
        return fit_network(problem, config.models[name], config.train, hooks)

    hooks = Hooks(on_epoch=interrupt, checkpoint=tmp_path / "checkpoint.npz")
    with pytest.raises(KeyboardInterrupt):
        fit(hooks)
    resumed, whole = fit(hooks), fit(Hooks())
    assert seen == [1, 2, 3, 3, 4]
    assert resumed.record == whole.record
    np.testing.assert_array_equal(resumed.validation_outputs, whole.validation_outputs)


def test_another_threads_random_draws_do_not_change_a_fit(tmp_path):
    """A Dask worker has such a thread."""
    problem, config = problem_of(bars(), tmp_path, *tiny("lstm"), "train.epochs=1")
    arguments, finished = (problem, config.models["lstm"], config.train), threading.Event()

    def draw():
        while not finished.wait(0.001):
            random.random(), np.random.random()

    alone = fit_network(*arguments)
    with ThreadPoolExecutor() as pool:
        pool.submit(draw)
        try:
            disturbed = fit_network(*arguments)
        finally:
            finished.set()
    np.testing.assert_array_equal(disturbed.validation_outputs, alone.validation_outputs)


def test_a_plateau_halves_the_rate_stops_the_fit_and_restores_the_best(tmp_path):
    options = ["train.epochs=60", "models.mlp.units=[64]", "models.mlp.patience=4"]
    problem, config = problem_of(bars(300), tmp_path, *tiny("mlp"), *options)
    network = fit_network(problem, config.models["mlp"], config.train)
    history, best = network.record.history, network.record.best_epoch
    assert len(history) == best + 4
    assert history[-1].learning_rate == pytest.approx(history[best - 1].learning_rate / 2)
    scored = {"problem": problem, "origins": problem.origins["validation"], "train": config.train}
    restored = loss_of(network.validation_outputs, **scored)
    assert restored == pytest.approx(min(epoch.validation_loss for epoch in history))


@pytest.mark.parametrize("loss", ["mae", "mse"])
def test_the_training_loss_is_the_masked_weighted_loss_that_is_reported(tmp_path, loss):
    frame = bars().assign(size=np.random.default_rng(0).integers(0, 4, 600))
    options = ["data.weight=size", "forecast.horizon=2", f"train.loss={loss}"]
    problem, config = problem_of(frame, tmp_path, *options)
    rows = problem.origins["train"][:60].reshape(6, 10)
    counted = rows % 3 > 0
    outputs = np.random.default_rng(1).normal(size=(6, 10, 2, 1, 8)).astype(np.float32)
    found = keras_loss(config.train)(packed_labels(problem, rows=rows, counted=counted), outputs)
    expected = loss_of(outputs[counted], problem=problem, origins=rows[counted], train=config.train)
    assert float(found) == pytest.approx(expected, rel=1e-5)


def test_mse_and_pearson_rank_checkpoints_differently(tmp_path):
    problem, config = problem_of(bars(), tmp_path)
    origins = problem.origins["validation"]
    truth = np.repeat(problem.labels(origins)[..., None], 8, axis=-1)
    candidates = {"scaled": 9 * truth, "noisy": truth + np.sin(origins)[:, None, None, None]}
    for rule, winner in (("mse", "noisy"), ("pearson", "scaled")):
        train = config.train.model_copy(update={"select": rule})
        scores = {
            name: criterion_of(outputs, problem=problem, origins=origins, train=train)
            for name, outputs in (candidates | {"constant": 0 * truth + 5}).items()
        }
        assert min(scores, key=scores.get) == winner


def with_long_memory(model):
    """Opens the gate that keeps the state: the second of an LSTM's, and the first of a GRU's."""
    for layer in model.layers:
        if hasattr(layer, "cell"):
            bias, units = np.array(layer.cell.bias), layer.units
            bias[..., slice(units, 2 * units) if bias.ndim == 1 else slice(units)] = 3
            layer.cell.bias.assign(bias)
    return model


def test_state_is_carried_only_where_it_agrees_with_separate_windows(tmp_path):
    modes = {}
    for window in (4, 200):
        options = [*tiny("lstm"), f"forecast.window={window}", "train.epochs=1"]
        problem, config = problem_of(panel(["A", "B"], 1500), tmp_path, *options)
        network = fit_network(problem, config.models["lstm"], config.train)
        exact = inference.by_windows(network.model, problem.inputs, origins=problem.origins["test"])
        np.testing.assert_allclose(network.test_outputs, exact, atol=2e-5)
        modes[window] = network.record.mode
    assert modes == {4: "window", 200: "carried"}


def test_a_replay_in_blocks_equals_each_whole_sequence_alone(tmp_path):
    problem, config = problem_of(panel(["A", "B"], 1200)[100:], tmp_path, *tiny("gru"))
    model = with_long_memory(networks.build_for_export(shape_of(problem), config.models["gru"]))
    features, rows = problem.inputs.features, np.array([700, 1099, 1100, 1103, 2299])
    found = inference.replayed(inference.with_explicit_state(model), problem.inputs, rows=rows)[0]
    for row, outputs in zip(rows, found, strict=True):
        alone = features[None, (0 if row < 1100 else 1100) : row + 1]
        np.testing.assert_allclose(outputs, model.predict_on_batch(alone)[0], atol=1e-5)
    assert np.abs(found[0] - model.predict_on_batch(features[None, 685:701])[0]).max() > 1e-3


def test_lanes_hold_the_true_state_of_every_chunk_they_train_on(tmp_path):
    problem, config = problem_of(panel(["A", "B", "C"], 310), tmp_path, *tiny("gru"))
    # Each row carries its own number, as an input too small to matter.
    features = problem.inputs.features.copy()
    features[:, -1] = np.arange(len(features)) / 2**20
    problem = replace(problem, inputs=replace(problem.inputs, features=features))
    lanes = make_regime(problem, shape_of(problem), config.models["gru"], config.train)
    stepper = inference.with_explicit_state(with_long_memory(lanes.model))
    whole = inference.replayed(stepper, problem.inputs, rows=np.arange(len(features)))[0]
    trained_on = set()
    for inputs, labels in lanes.epoch(np.random.default_rng(0)):
        rows, counted = (inputs[..., -1] * 2**20).astype(int), labels[..., 1] > 0
        outputs = lanes.model.predict_on_batch(inputs)
        np.testing.assert_allclose(outputs[counted], whole[rows[counted], 0, 0], atol=1e-5)
        trained_on |= set(rows[counted])
    assert lanes.lanes > 1
    assert trained_on == set(problem.origins["train"])


@pytest.mark.parametrize("horizon", [1, 3])
def test_labels_are_swapped_within_an_instruments_training_rows_by_range(tmp_path, horizon):
    frame = panel(["A", "B"], 3000)
    frame["high"] *= 1 + 0.1 * np.random.default_rng(0).random(len(frame)) ** 4
    problem, _ = problem_of(frame, tmp_path, f"forecast.horizon={horizon}")
    origins, inputs = problem.origins["train"], problem.inputs
    lenders = LabelSwap(problem, share=0.75).lenders(origins, np.random.default_rng(0))
    swapped = lenders != origins
    assert swapped.mean() == pytest.approx(0.75, abs=0.05)
    assert np.isin(lenders, origins).all()
    np.testing.assert_array_equal(*(inputs.grid.instrument[own] for own in (origins, lenders)))
    spans = np.log(frame["high"] / frame["low"]).to_numpy()
    ahead = [
        spans[problem.rows_forecast(own[swapped])].mean(axis=1) / inputs.scale[own[swapped], 0]
        for own in (origins, lenders)
    ]
    assert np.corrcoef(ahead)[0, 1] > 0.95


@pytest.mark.parametrize("name", ["lstm", "gru"])
def test_swapping_every_label_hides_a_planted_direction(tmp_path, name):
    options = [*tiny(name), "train.epochs=6", "forecast.baselines=['ewma']", "train.label_swap=1"]
    assert abs(judged(bars(3000, memory=0.6), tmp_path, *options).skill.value) < 0.05


def test_labels_without_bars_cannot_be_swapped(tmp_path):
    with pytest.raises(UserError, match="label_swap needs a high and a low"):
        judged(bars()[["time", "close"]], tmp_path, "train.label_swap=0.5")


def test_a_loss_that_turns_nan_is_an_error(tmp_path):
    problem, config = problem_of(bars(), tmp_path, *tiny("mlp"), "models.mlp.learning_rate=1e30")
    with pytest.raises(UserError, match="NaN"):
        fit_network(problem, config.models["mlp"], config.train)
