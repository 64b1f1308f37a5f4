import random
import threading
from concurrent.futures import ThreadPoolExecutor

import keras
import numpy as np
import pandas as pd
import pytest

from pastcast.config import load_source
from pastcast.conversion.graph import to_graph
from pastcast.errors import UserError
from pastcast.forecasting.forecaster import load_forecasters
from pastcast.forecasting.models import inference
from pastcast.formats.manifest import Epoch
from pastcast.trainer.evaluation.diagnosis.importance import Sample
from pastcast.trainer.evaluation.diagnosis.learning import Learning
from pastcast.trainer.features.scaling import values_of
from pastcast.trainer.models.method import Context, Hooks
from pastcast.trainer.models.networks.fitting import loop
from pastcast.trainer.models.networks.fitting.checkpoint import Progress
from pastcast.trainer.models.networks.fitting.label_swap import LabelSwap
from pastcast.trainer.models.networks.fitting.loss import keras_loss
from pastcast.trainer.models.networks.fitting.objective import (
    criterion_of,
    loss_of,
    packed_outcomes,
)
from pastcast.trainer.models.networks.fitting.precision import is_half
from pastcast.trainer.models.networks.fitting.stepping import AveragingAdam, stepper
from pastcast.trainer.models.networks.kinds.recurrent import StatefulGru
from pastcast.trainer.models.networks.shape import Shape
from tests.series import bars, demand, examples_of, experiment_of, feed_of, panel, prepared, tiny


def judged(frame, *settings):
    experiment = experiment_of(run := prepared(frame, *settings))
    return experiment.evaluate(experiment.test(run.holdout).assessments)[experiment.headline]


def fitted(run, name, **hooks):
    config = run.source.config
    return config.models[name].fit(run.dataset, Context(config.train, hooks=Hooks(**hooks)))


def on_validation(run, fit):
    return fit.forecaster.outputs(
        run.dataset.task.history, run.dataset.task.origins["validation"]
    ).values


def test_a_planted_signal_is_learnt():
    options = [*tiny("lstm"), "train.epochs=8", "forecast.baselines=['drift', 'ewma']"]
    test = judged(bars(4000, memory=0.6), *options)
    assert test.skill.verdict == test.quantile_skill.verdict == "better"
    assert test.skill.value == pytest.approx(0.2, abs=0.05)  # 1 - sqrt(1 - 0.6 ** 2)
    assert test.coverage == pytest.approx(0.9, abs=0.04)
    assert test.delayed_copy is None


def test_a_random_walk_shows_no_skill():
    test = judged(bars(4000), *tiny("lstm"), "train.epochs=8", "forecast.baselines=['drift']")
    assert test.skill.verdict == "inconclusive"
    assert abs(test.skill.value) < 0.005
    assert test.delayed_copy == 1


@pytest.mark.parametrize("name", ["lstm", "cnn-bilstm"])
def test_a_network_starts_level_with_a_ridge_regression(name):
    barely = [*tiny(name), "train.epochs=1", f"models.{name}.batches=1"]
    test = judged(bars(6000, memory=0.7), *barely, "forecast.baselines=['ridge']")
    assert (test.skill.baseline, test.skill.verdict) == ("ridge", "inconclusive")
    assert test.against["no-change"].value > 0.25  # the best possible is 1 - sqrt(1 - 0.7 ** 2)


def test_a_line_that_fails_on_validation_rows_is_left_out():
    rising, falling = bars(1400, memory=0.7), bars(2000, memory=-0.7)
    falling[["open", "high", "low", "close"]] *= rising["close"][1399] / falling["close"][1399]
    fit = fitted(prepared(pd.concat([rising, falling[1400:]]), *tiny("lstm")), "lstm")
    line = fit.forecaster.model.network.trained.get_layer("linear_path")
    assert not any(weights.any() for weights in line.get_weights())


def test_a_network_stored_without_a_linear_path_trains_further_without_one():
    run = prepared(bars(), *tiny("lstm"), "train.epochs=1", "models.lstm.linear_path=false")
    config, stored = run.source.config, fitted(run, "lstm").forecaster
    today = config.models["lstm"].model_copy(update={"linear_path": True})
    refitted = today.refit(stored, run.dataset.task, Context(config.train)).model.network
    assert refitted.trained.count_params() == stored.model.network.trained.count_params()
    assert refitted.digest != stored.model.network.digest


def test_gains_too_small_to_matter_count_only_once_they_add_up():
    def since(*criteria):
        losses = dict.fromkeys(Epoch.model_fields, 0)
        history = [Epoch(**losses | {"criterion": x}) for x in criteria]
        return Progress([], history).epochs_since_gain(0.01)

    assert since(100, 99.6, 99.2) == 2
    assert since(100, 99.6, 99.2, 98.8) == since(-100, -102) == 0


def test_old_origins_are_drawn_as_rarely_as_asked():
    run = prepared(bars(3000), *tiny("mlp"), "models.mlp.oldest_share=0.1", "models.mlp.batches=99")
    settings, examples = run.source.config.models["mlp"], examples_of(run)
    examples.feed.past[:, -1] = np.arange(len(examples.feed.past))
    regime = settings.regime(examples, settings.shape(run.dataset), settings)
    drawn = np.concatenate([x[..., -1, -1] for x, _ in regime.epoch(np.random.default_rng(0))])
    older, newer = np.histogram(drawn, bins=2)[0]
    assert older / newer == pytest.approx(0.1**0.5, rel=0.1)


def test_a_season_is_learnt_with_no_settings_for_it():
    options = ["models.mlp.kind=mlp", "forecast.horizon=24"]
    test = judged(demand(24 * 240), *options, "forecast.baselines=['seasonal-naive']")
    assert (test.skill.baseline, test.skill.verdict) == ("seasonal-naive", "better")


def test_the_cnn_bilstm_has_its_published_size():
    config = load_source("stocks").config.models["cnn-bilstm"]
    model = config.build(Shape(window=60, features=6, horizon=1, targets=1))
    seven_quantiles, linear_path = 7 * (50 + 1), 8 * (6 + 1)
    assert model.count_params() == 314_621 + seven_quantiles + linear_path


def test_a_normalised_mlp_follows_the_level_and_the_swing_of_its_window():
    settings = load_source(settings=["models.mlp={units = [8], normalise = true}"]).config
    shape = Shape(window=12, features=2, horizon=3, targets=1, starts_with_targets=True)
    model, rng = settings.models["mlp"].build(shape), np.random.default_rng(0)
    model.set_weights([rng.normal(0, 0.3, weights.shape) for weights in model.get_weights()])
    rows = rng.normal(0, 10, size=(4, 12, 2)).astype(np.float32)
    plain, moved = (model.predict_on_batch(x) for x in (rows, rows * [3, 1] + [50, 0]))
    assert plain.std() > 1
    np.testing.assert_allclose(moved, 3 * plain + 50, atol=0.02)


@pytest.mark.parametrize("name", ["lstm", "gru"])
def test_an_interrupted_fit_resumes_to_the_same_weights(tmp_path, name):
    run, seen = prepared(bars(memory=0.5), *tiny(name), "train.epochs=4"), []

    def interrupt(history, model):
        seen.append(len(history))
        if seen == [1, 2, 3]:
            raise KeyboardInterrupt

    hooks = {"on_epoch": interrupt, "checkpoint": tmp_path / "checkpoint.npz"}
    with pytest.raises(KeyboardInterrupt):
        fitted(run, name, **hooks)
    resumed, whole = fitted(run, name, **hooks), fitted(run, name)
    assert seen == [1, 2, 3, 3, 4]
    assert resumed.summary == whole.summary
    np.testing.assert_array_equal(on_validation(run, resumed), on_validation(run, whole))


def test_another_threads_random_draws_do_not_change_a_fit():
    """A Dask worker has such a thread."""
    run, finished = prepared(bars(), *tiny("lstm"), "train.epochs=1"), threading.Event()

    def draw():
        while not finished.wait(0.001):
            random.random(), np.random.random()

    alone = fitted(run, "lstm")
    with ThreadPoolExecutor() as pool:
        pool.submit(draw)
        try:
            disturbed = fitted(run, "lstm")
        finally:
            finished.set()
    np.testing.assert_array_equal(on_validation(run, disturbed), on_validation(run, alone))


def test_a_plateau_halves_the_rate_stops_the_fit_and_restores_the_best():
    options = ["train.epochs=60", "models.mlp.units=[64]", "models.mlp.patience=4"]
    run = prepared(bars(300), *tiny("mlp"), *options)
    fit, examples = fitted(run, "mlp"), examples_of(run)
    history, best = fit.summary.history, fit.summary.best_epoch
    assert len(history) == best + 4
    assert history[-1].learning_rate == pytest.approx(history[best - 1].learning_rate / 2)
    scored = {"origins": examples.task.origins["validation"], "train": run.source.config.train}
    restored = loss_of(on_validation(run, fit), examples=examples, **scored)
    assert restored == pytest.approx(history[best - 1].validation_loss)
    assert history[best - 1].criterion == min(epoch.criterion for epoch in history)


def test_many_steps_in_a_call_equal_single_steps_and_their_running_average():
    def start():
        keras.utils.set_random_seed(0)
        return keras.Sequential([keras.Input((3,)), keras.layers.Dense(2)])

    rows, outcomes = (np.random.default_rng(n).normal(size=(40, 8, n)).astype("f4") for n in (3, 2))
    plain, model, adam = start(), start(), AveragingAdam(0.05, averaging=0.7)
    plain.compile(keras.optimizers.Adam(0.05), "mse", jit_compile=False)
    average = 0
    for done, batch in enumerate(zip(rows, outcomes, strict=True), 1):
        plain.train_on_batch(*batch)
        average += max(0.3, 9 / (done + 8)) * (plain.get_weights()[0] - average)
    steps = stepper(model, adam, "mse")
    steps(rows[:25], outcomes[:25])
    steps(rows[25:], outcomes[25:])
    np.testing.assert_allclose(model.get_weights()[0], plain.get_weights()[0], atol=1e-5)
    np.testing.assert_allclose(adam.averages[0].numpy(), average, atol=1e-5)
    assert np.abs(average - plain.get_weights()[0]).max() > 1e-3


def test_weights_are_rounded_to_half_precision_unless_that_shows_in_the_errors(monkeypatch):
    run = prepared(bars(), *tiny("mlp"), "train.epochs=1")
    fit, settings = fitted(run, "mlp"), run.source.config.models["mlp"]
    task, context = run.dataset.task, Context(run.source.config.train)
    refitted = settings.refit(fit.forecaster, task.learning_from(task.actuals), context)
    for forecaster in (fit.forecaster, refitted):
        for weights in forecaster.model.network.trained.get_weights():
            np.testing.assert_array_equal(weights, weights.astype(np.float16))
    monkeypatch.setattr(loop, "COST_OF_ROUNDING", -0.01)
    assert not is_half(fitted(run, "mlp").forecaster.model.network.trained)


def test_a_stored_network_trains_further_in_full_precision(tmp_path):
    settings = pytest.importorskip("tensorflow").config.experimental
    run = prepared(bars(), *tiny("mlp"), "train.epochs=1")
    fitted(run, "mlp").forecaster.save(tmp_path / "m")
    settings.enable_tensor_float_32_execution(True)
    stored, config = load_forecasters(["m"], tmp_path)["m"], run.source.config
    refitted = config.models["mlp"].refit(stored, run.dataset.task, Context(config.train))
    assert not settings.tensor_float_32_execution_enabled()
    assert refitted.model.network.digest != stored.model.network.digest


@pytest.mark.parametrize("loss", ["mae", "mse"])
def test_the_training_loss_is_the_masked_weighted_loss_that_is_reported(loss):
    frame = bars().assign(size=np.random.default_rng(0).integers(0, 4, 600))
    run = prepared(frame, "data.weight=size", "forecast.horizon=2", f"train.loss={loss}")
    examples, train = examples_of(run), run.source.config.train
    rows = examples.task.origins["train"][:60].reshape(6, 10)
    counted = rows % 3 > 0
    outputs = np.random.default_rng(1).normal(size=(6, 10, 2, 1, 8)).astype(np.float32)
    found = keras_loss(train)(packed_outcomes(examples, rows=rows, counted=counted), outputs)
    expected = loss_of(outputs[counted], examples=examples, origins=rows[counted], train=train)
    assert float(found) == pytest.approx(expected, rel=1e-5)


def test_mse_and_pearson_rank_checkpoints_differently():
    examples = examples_of(run := prepared(bars()))
    origins = examples.task.origins["validation"]
    truth = np.repeat(examples.outcomes(origins)[..., None], 8, axis=-1)
    candidates = {"scaled": 9 * truth, "noisy": truth + np.sin(origins)[:, None, None, None]}
    for rule, winner in (("mse", "noisy"), ("pearson", "scaled")):
        train = run.source.config.train.model_copy(update={"select": rule})
        scores = {
            name: criterion_of(outputs, examples=examples, origins=origins, train=train)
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


def test_state_is_carried_only_where_it_agrees_with_separate_windows():
    modes = {}
    for window in (4, 200):
        options = [*tiny("lstm"), f"forecast.window={window}", "train.epochs=1"]
        run = prepared(panel(["A", "B"], 1500), *options)
        fit, feed, origins = (
            fitted(run, "lstm"),
            feed_of(run),
            run.holdout.outcomes.origins,
        )
        exact = inference.by_windows(fit.forecaster.model.network, feed, origins=origins)
        np.testing.assert_allclose(
            fit.forecaster.outputs(feed.history, origins).values, exact, atol=2e-5
        )
        modes[window] = fit.summary.mode
    assert modes == {4: "window", 200: "carried"}


def test_a_replay_in_blocks_equals_each_whole_sequence_alone():
    run = prepared(panel(["A", "B"], 1200)[100:], *tiny("gru"))
    settings, feed = run.source.config.models["gru"], feed_of(run)
    model = with_long_memory(settings.build_for_export(settings.shape(run.dataset)))
    rows = np.array([700, 1099, 1101, 1104, 2300])
    found = inference.replayed(inference.with_explicit_state(to_graph(model)), feed, rows=rows)[0]
    for row, outputs in zip(rows, found, strict=True):
        alone = feed.past[None, (0 if row < 1100 else 1101) : row + 1]
        np.testing.assert_allclose(outputs, model.predict_on_batch(alone)[0], atol=1e-5)
    assert np.abs(found[0] - model.predict_on_batch(feed.past[None, 685:701])[0]).max() > 1e-3


def test_a_stateful_networks_importances_start_from_its_true_state(monkeypatch):
    run = prepared(panel(["A", "B"], 300), *tiny("gru"), "forecast.window=4", "train.epochs=1")
    build = StatefulGru.build
    monkeypatch.setattr(StatefulGru, "build", lambda *given: with_long_memory(build(*given)))
    fit = fitted(run, "gru")
    learning = Learning.of(run.dataset, fit, run.source.config.train)
    sample = Sample.of(learning, fit.stretches[-1], rows=4 * len(learning.origins["validation"]))
    origins = np.sort(sample.ends)
    true = fit.forecaster.outputs(run.dataset.task.history, origins).values
    assert sample._unshuffled_loss == pytest.approx(learning.loss(true, origins), rel=1e-6)
    empty = inference.by_windows(
        fit.forecaster.model.network, examples_of(run).feed, origins=origins
    )
    assert np.abs(empty - true).max() > 1e-2


def test_lanes_hold_the_true_state_of_every_chunk_they_train_on():
    run = prepared(panel(["A", "B", "C"], 310), *tiny("gru"))
    settings, examples = run.source.config.models["gru"], examples_of(run)
    # Each row carries its own number, as an input too small to matter.
    features = examples.feed.past
    features[:, -1] = np.arange(len(features)) / 2**20
    lanes = settings.regime(examples, settings.shape(run.dataset), settings)
    stepper = inference.with_explicit_state(to_graph(with_long_memory(lanes.model)))
    whole = inference.replayed(stepper, examples.feed, rows=np.arange(len(features)))[0]
    trained_on = set()
    stacks = lanes.epoch(np.random.default_rng(0))
    for inputs, outcomes in (batch for stack in stacks for batch in zip(*stack, strict=True)):
        rows, counted = (inputs[..., -1] * 2**20).astype(int), outcomes[..., 1] > 0
        outputs = lanes.model.predict_on_batch(inputs)
        np.testing.assert_allclose(outputs[counted], whole[rows[counted], 0, 0], atol=1e-5)
        trained_on |= set(rows[counted])
    assert lanes.lanes > 1
    assert trained_on == set(examples.task.origins["train"])


@pytest.mark.parametrize("horizon", [1, 3])
def test_labels_are_swapped_within_a_series_training_rows_by_range(horizon):
    frame = panel(["A", "B"], 3000)
    frame["high"] *= 1 + 0.1 * np.random.default_rng(0).random(len(frame)) ** 4
    dataset = prepared(frame, f"forecast.horizon={horizon}").dataset
    task, origins = dataset.task, dataset.task.origins["train"]
    lenders = LabelSwap.of(dataset, share=0.75).lenders(origins, np.random.default_rng(0))
    swapped = lenders != origins
    assert swapped.mean() == pytest.approx(0.75, abs=0.05)
    assert np.isin(lenders, origins).all()
    np.testing.assert_array_equal(task.history.series[origins], task.history.series[lenders])
    spans = np.log(task.history.columns["high"] / task.history.columns["low"])
    scale = values_of(task, dataset.signals.close.scale)
    ahead = [
        spans[task.actuals.rows_forecast(rows[swapped])].mean(axis=1) / scale[rows[swapped]]
        for rows in (origins, lenders)
    ]
    assert np.corrcoef(ahead)[0, 1] > 0.95


@pytest.mark.parametrize("name", ["lstm", "gru"])
def test_swapping_every_label_hides_a_direction_that_is_otherwise_learnt(name):
    options = [*tiny(name), "train.epochs=4", "forecast.baselines=[]"]
    options += ["models.lstm.linear_path=false"] * (name == "lstm")  # which sees the true labels
    plain, swapped = (
        judged(bars(2000, memory=0.6), *options, f"train.label_swap={share}").skill.value
        for share in (0, 1)
    )
    assert plain > 0.12 and abs(swapped) < 0.05


def test_labels_without_bars_cannot_be_swapped():
    with pytest.raises(UserError, match="label_swap needs a high and a low"):
        judged(bars()[["time", "close"]], "train.label_swap=0.5", "forecast.baselines=[]")


def test_a_loss_that_turns_nan_is_an_error():
    with pytest.raises(UserError, match="NaN"):
        fitted(prepared(bars(), *tiny("mlp"), "models.mlp.learning_rate=1e30"), "mlp")
