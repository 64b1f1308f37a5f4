"""A model that was trained elsewhere forecasts as it did there."""

import keras
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from keras import layers
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler

from pastcast import api
from pastcast.errors import UserError
from pastcast.exporter.serving import serving
from pastcast.trainer.models.method import Context
from pastcast.trainer.models.networks.imported.scaler import Numbers, saw_later_rows
from tests.series import bars, on_the_test, panel, prepared, saved, tiny
from tests.sharing import shared_build
from tests.site.node import running_node

WINDOW, UNTIL, INPUTS = 6, "2020-12-31", ["volume", "close"]


def model_file(folder, *stack, takes=(WINDOW, 1), name="mine.keras"):
    keras.utils.set_random_seed(0)
    keras.Sequential([keras.Input(takes), *stack]).save(folder / name)
    return folder / name


def last_value(folder):
    """A sound model of prices, whatever their scale."""
    return model_file(folder, layers.Cropping1D((WINDOW - 1, 0)), layers.Flatten())


def mine(path, *settings):
    table = [f"kind={path}", f"trained_until={UNTIL}", *settings]
    return [f"models.mine.{setting}" for setting in table]


def in_the_notebook(path, frame, scaler, *, inputs, target="close"):
    """By origin and step."""
    scaled = np.asarray(scaler.transform(frame[inputs]))
    windows = np.array([scaled[end - WINDOW : end] for end in range(WINDOW, len(frame) + 1)])
    model = keras.saving.load_model(path, compile=False)
    outputs = model.predict_on_batch(windows.reshape(-1, *model.input_shape[1:])).astype(float)
    padded = np.repeat(outputs.reshape(-1, 1), len(inputs), axis=1)
    values = np.asarray(scaler.inverse_transform(padded))[:, inputs.index(target)]
    return pd.DataFrame(values.reshape(len(windows), -1), index=frame["time"][WINDOW - 1 :])


@shared_build
def imported(folder):
    """Three steps from two columns, scaled on the whole file, beside a network of ours."""
    frame = bars(500)
    path = model_file(folder, layers.LSTM(5), layers.Dense(3), takes=(WINDOW, 2))
    ends = f"{{min = {frame[INPUTS].min().tolist()}, max = {frame[INPUTS].max().tolist()}}}"
    settings = [*mine(path, f"inputs={INPUTS}", f"scaler={ends}"), *tiny("mlp")]
    settings += ["train.epochs=1", "forecast.baselines=[]", "site.playground=false"]
    out = api.train(saved(frame[:-5], folder), out=folder / "out", settings=settings)
    api.export(out, model="mine")
    api.site(out)
    return out


@pytest.fixture
def expected(imported):
    scaler = MinMaxScaler().fit(bars(500)[INPUTS])
    return in_the_notebook(imported.parent / "mine.keras", bars(500), scaler, inputs=INPUTS)


def test_it_is_scored_on_later_rows_alone_with_its_own_forecasts(imported, expected):
    rows = pd.read_parquet(imported / "run/predictions.parquet")
    assert rows["time"].min() == pd.Timestamp("2021-01-01")
    rows = rows[rows["model"] == "mine"]
    wanted = expected.stack()[list(zip(rows["origin"], rows["step"] - 1, strict=True))]
    np.testing.assert_allclose(rows["forecast"], wanted, rtol=1e-6)
    checked = rows[rows["split"] == "validation"]
    covered = checked["actual"].between(checked["q05"], checked["q95"]).mean()
    assert covered == pytest.approx(0.9, abs=0.03)
    report = api.report(imported)
    assert (report["headline"], report["models"]["mine"]["verdict"]) == ("mlp", "worse")
    assert [x["name"] for x in report["models"]["mine"]["diagnosis"]["features"]] == INPUTS


def test_predict_the_module_and_the_page_give_its_own_forecasts(
    imported, expected, browser, tmp_path
):
    frame = bars(500)
    ahead = api.predict(imported, frame, model="mine")["forecast"]
    np.testing.assert_allclose(ahead, expected.iloc[-1], rtol=1e-6)
    with running_node(tmp_path) as node:
        module = node(
            "importing(url).then(x => x.load()).then(x => x.forecast(rows))",
            url=(imported / "bundle/forecaster/index.js").as_uri(),
            rows=frame.astype({"time": str}).to_dict("records"),
        )
    np.testing.assert_allclose([row["forecast"] for row in module], expected.iloc[-1], rtol=1e-5)
    with serving(imported / "site") as address, browser.new_page() as page:
        page.goto(address)
        shown = page.evaluate(
            "pastcast.ready.then(() => pastcast.predict({model: 'mine', origin: '2021-10-01'}))"
        )
        told = page.inner_text("#imported")
    np.testing.assert_allclose(shown["forecast"], expected.loc["2021-10-01"], rtol=1e-5)
    assert f"{UNTIL} is the author's word" in told and "saw later rows" in told
    assert str(imported.parent) not in (imported / "site/index.html").read_text()


def test_an_update_neither_refits_it_nor_needs_its_file(tmp_path):
    frame, path = bars(400), last_value(tmp_path)
    settings = [*mine(path), "forecast.baselines=[]", "train.refit=always", "site.playground=false"]
    out = api.train(frame[:-3], out=tmp_path / "out", settings=settings)
    path.unlink()
    api.update(out, frame, refit=True)
    assert api.report(out)["record"]["scored"] > 0
    ahead = pd.read_csv(out / "site/forecast.csv")["forecast"]
    assert ahead.item() == pytest.approx(frame["close"].iloc[-1], rel=1e-6)


@pytest.mark.parametrize(
    ("rule", "scaler", "name"),
    [
        ("minmax", MinMaxScaler, "mine.keras"),
        ("standard", StandardScaler, "mine.h5"),
        ("none", FunctionTransformer, "mine.keras"),
    ],
)
def test_a_scaler_is_fitted_on_each_series_up_to_trained_until(tmp_path, rule, scaler, name):
    frame = panel(["A", "B"], 400, price=5000)
    path = model_file(tmp_path, layers.Dense(2), takes=(WINDOW,), name=name)
    run = prepared(frame, *mine(path, f"scaler={rule}"))
    config, outcomes = run.source.config, run.holdout.outcomes
    fit = config.models["mine"].fit(run.dataset, Context(config.train))
    point = on_the_test(run, fit.forecaster).point[..., 0]
    for number, (_, rows) in enumerate(frame.groupby("symbol")):
        fitted = scaler().fit(rows.loc[rows["time"] <= UNTIL, ["close"]])
        wanted = in_the_notebook(path, rows.reset_index(), fitted, inputs=["close"])
        own = outcomes.series == number
        times = pd.to_datetime(outcomes.origin_time[own], unit="us")
        np.testing.assert_allclose(point[own], wanted.loc[times], atol=0.01)


def test_it_reads_a_bars_prices_as_the_file_has_them_beside_an_adjusted_close(tmp_path):
    frame, inputs = bars(400), ["open", "adj close"]
    frame["adj close"] = frame["close"] * np.linspace(0.5, 1, 400)
    path = model_file(tmp_path, layers.GRU(3), layers.Dense(1), takes=(WINDOW, 2))
    run = prepared(frame, "data.target=adj close", *mine(path, f"inputs={inputs}"))
    forecast = on_the_test(run, run.source.config.models["mine"].without_bands(run.dataset))
    scaler = MinMaxScaler().fit(frame.loc[frame["time"] <= UNTIL, inputs])
    wanted = in_the_notebook(path, frame, scaler, inputs=inputs, target="adj close")
    np.testing.assert_allclose(forecast.point[-20:, 0, 0], wanted[0][-21:-1], rtol=1e-5)


def test_a_date_includes_its_whole_day(tmp_path):
    run = prepared(bars(200, freq="h", start="2020-12-27"), *mine(last_value(tmp_path)))
    assert run.dataset.task.periods.validation_start == pd.Timestamp("2021-01-01").value // 1000


def test_only_outputs_far_off_the_targets_scale_draw_a_message(tmp_path):
    assert len(prepared(bars(400), *mine(last_value(tmp_path))).imported_caveats) == 1
    squashed = model_file(tmp_path, layers.LSTM(2), layers.Dense(1), name="other.keras")
    caveats = prepared(bars(400), *mine(squashed, "scaler=none")).imported_caveats
    assert "far off the scale of close" in caveats[1] and "scaler" in caveats[1]


@given(st.integers(0, 999), st.sampled_from([200, 300, 350, 400]), st.booleans())
def test_a_scalers_numbers_show_whether_it_saw_later_rows(seed, rows, is_minmax):
    values = bars(400, seed=seed)["close"].to_numpy() + np.arange(400)
    seen = values[:rows]
    ends = {"min": seen.min(), "max": seen.max()}
    numbers = ends if is_minmax else {"mean": seen.mean(), "std": seen.std()}
    scaler = Numbers(**{name: round(float(x), 2) for name, x in numbers.items()})
    is_later = np.arange(400) >= 300
    found = saw_later_rows(scaler.pairs[0], scaler.rule, values=values, is_later=is_later)
    assert found == (rows > 300)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["models.mine.inputs=['close', 'volume']"], r"shape \(6, 1\), and it must be \(rows, 2\)"),
        (["models.mine.inputs=['cloze']"], "Did you mean close"),
        (["models.mine.inputs=['open']"], "Set data.target"),
        (["data.target=['close', 'open']", "models.mine.inputs=close"], r"\(steps ahead, 2\)"),
        (["forecast.horizon=2"], "Remove forecast.horizon"),
        (["forecast.window=4"], "reads 6 rows"),
        (["models.mine.scaler=scaler.pkl"], "no pickled scaler"),
        (["models.mine.scaler={min = [1], std = [2]}"], "min and max, or mean and std"),
        (["models.mine.scaler={min = [1, 2], max = [3, 4]}"], "one for each of close"),
        (["models.mine={kind = 'mine.keras'}"], "set trained_until"),
        (["models.mine.trained_until=2030-01-01"], "no row after"),
        (["models.mine.trained_until=2019-01-01"], "Give the scaler's numbers"),
        (["split.validation_start=2020-12-31"], "would score rows that mine learnt from"),
        (["split.test_start=2020-10-01"], "would score rows that mine learnt from"),
        (["models.mine.kind=absent.keras"], "is not a file"),
    ],
)
def test_a_mistake_is_refused_before_any_work(tmp_path, settings, message):
    with pytest.raises(UserError, match=message):
        prepared(bars(400), *mine(last_value(tmp_path)), *settings)


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        (lambda: layers.Lambda(lambda x: 2 * x, name="doubled"), "doubled.*needs Python code"),
        (lambda: layers.GRU(1, return_sequences=True), "return_sequences=False"),
    ],
)
def test_a_model_that_cannot_forecast_is_refused(tmp_path, layer, message):
    with pytest.raises(UserError, match=message):
        prepared(bars(400), *mine(model_file(tmp_path, layer())))


def test_a_backtest_cannot_score_it_on_rows_that_it_learnt_from(tmp_path):
    with pytest.raises(UserError, match="trained elsewhere"):
        api.backtest(bars(400), out=tmp_path / "out", settings=mine(last_value(tmp_path)))
