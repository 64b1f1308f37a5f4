"""`bundle/forecaster` and the model downloads, with nothing but what the site supplies."""

import json
import os
import re
import shutil
import subprocess
import zipfile

import numpy as np
import pandas as pd
import pytest

from pastcast.api import export, load, predict
from pastcast.conversion.networks import keras_model
from pastcast.errors import UserError
from pastcast.exporter.bundle.package import packaged_candidates, write_package
from pastcast.forecasting.feed import Feed
from pastcast.formats.run import Run
from tests.site.hosting import hosting
from tests.site.node import ScriptError
from tests.site.typescript import ROOT

FORECAST = (
    "importing(url).then(x => x.load()).then(x => x[method](rows, { ...question, onSkipped() {} }))"
)


def unzipped(out, name, folder):
    [path] = out.glob(f"site/v-*/downloads/{name}")
    zipfile.ZipFile(path).extractall(folder)
    return folder


def packaged(out, model, folder):
    run = Run.open(out)
    write_package(folder / "forecaster", run, packaged_candidates(run, model))
    return folder / "forecaster"


def data_of(out):
    return pd.read_csv(out.parent / "series.csv")


def rows_of(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def forecast(node, module, frame, method="forecast", **question):
    url = (module / "index.js").as_uri()
    return pd.DataFrame(
        node(FORECAST, url=url, rows=rows_of(frame), method=method, question=question)
    )


def assert_matches(got, wanted, run):
    """To a thousandth of the mean error."""
    assert list(got) == list(wanted)
    figures = list(wanted.select_dtypes("float"))
    assert got.drop(columns=figures).to_dict("list") == wanted.drop(columns=figures).to_dict("list")
    for (model, target), rows in wanted.groupby(["model", "target"]):
        scored = run.predictions(model)
        scored = scored[scored["target"] == target]
        errors = (scored["forecast"] - scored["actual"]).abs()
        by_series = errors.groupby(scored["instrument"]).mean().reindex(rows["instrument"])
        unit = by_series.fillna(errors.mean()).to_numpy()[:, None]
        values = got.loc[rows.index, figures].to_numpy(float)
        np.testing.assert_allclose(values / unit, rows[figures] / unit, rtol=0, atol=1e-3)


@pytest.fixture(scope="module")
def module(planned, tmp_path_factory):
    return unzipped(planned, "forecaster.zip", tmp_path_factory.mktemp("module")) / "forecaster"


@pytest.mark.parametrize("build", ["built", "awkward", "labelled", "planned"])
def test_the_download_gives_the_rows_of_predict(build, request, node, tmp_path):
    out = request.getfixturevalue(build)
    module, data = unzipped(out, "forecaster.zip", tmp_path) / "forecaster", data_of(out)
    for method in ("forecast", "totals"):
        wanted = predict(out, data, totals=method == "totals")
        assert_matches(forecast(node, module, data, method), wanted, Run.open(out))


def test_every_kind_can_be_chosen(built, node, tmp_path):
    run, data = Run.open(built), data_of(built)
    for model in [*run.manifest.networks, "no-change", "ridge", "garch"]:
        got = forecast(node, packaged(built, model, tmp_path / model), data)
        assert_matches(got, predict(built, data, model=model), run)


def test_a_model_that_cannot_run_there_is_refused(copy):
    with pytest.raises(
        UserError, match=r"boosted-trees does not run in JavaScript.*one of: .*lstm"
    ):
        export(copy, model="boosted-trees")
    with pytest.raises(UserError, match=r"no model lsmt.*lstm"):
        export(copy, model="lsmt")


def test_earlier_rows_get_the_tested_weights_which_load_only_then(planned, module, node, tmp_path):
    run, data = Run.open(planned), data_of(planned)
    earlier = data[data["date"] <= "2021-05-04"].copy()
    earlier.loc[earlier["date"] > "2021-05-01", "sales"] = np.nan
    assert_matches(forecast(node, module, earlier), predict(planned, earlier), run)

    newest = shutil.copytree(module, tmp_path / "forecaster")
    index = node("importing(url).then(x => x.index)", url=(module / "contents.js").as_uri())
    latest, tested = (set(x["files"].values()) for x in index["candidates"][:2])
    for number in tested - latest:
        (newest / "models" / f"{number}.js").unlink()
    assert len(forecast(node, newest, data))
    with pytest.raises(ScriptError, match="Cannot find module"):
        forecast(node, newest, earlier)


def test_new_and_young_series_are_treated_as_predict_does(planned, node, tmp_path):
    run = Run(shutil.copytree(planned / "run", tmp_path / "run"))
    models = [run.manifest.headline, "seasonal-naive"]
    run.write_manifest(run.manifest, run.lineup.model_copy(update={"models": models}))
    data = data_of(planned)
    shop = data[data["shop"] == "north"]
    others = [
        shop.assign(shop="shop 10", kind="unheard of", event=shop["event"].replace("fair", "new")),
        shop.assign(shop="shop 2").tail(14),
    ]
    data = pd.concat([data, *others]).sort_values("date", kind="stable")
    wanted = predict(tmp_path, data)
    assert wanted.groupby("instrument")["model"].first()["shop 2"] == "seasonal-naive"
    assert_matches(forecast(node, packaged(tmp_path, None, tmp_path), data), wanted, run)


def forecast_and_skipped(node, module, frame):
    script = """importing(url).then(x => x.load()).then(async ({ forecast }) => {
        const skipped = {};
        return [await forecast(rows, { onSkipped: (name, why) => skipped[name] = why }), skipped];
    })"""
    rows, skipped = node(script, url=(module / "index.js").as_uri(), rows=rows_of(frame))
    return pd.DataFrame(rows), skipped


def test_a_series_that_is_too_short_is_left_out_and_named(built, node, tmp_path):
    data = data_of(built)
    data = pd.concat([data, data.tail(1).assign(symbol="CCC")])
    rows, skipped = forecast_and_skipped(node, packaged(built, "lstm", tmp_path), data)
    assert (set(rows["instrument"]), list(skipped)) == ({"AAA", "BBB"}, ["CCC"])
    assert re.fullmatch(r"A forecast needs the last \d+ rows, and CCC has 1\.", skipped["CCC"])


@pytest.mark.parametrize("has_ended", [False, True])
def test_a_series_that_has_ended_is_left_out_as_predict_leaves_it(has_ended, built, node):
    run = Run.open(built)
    data = data_of(built)[: -run.lineup.ended_after - has_ended]
    rows, skipped = forecast_and_skipped(node, built / "bundle" / "forecaster", data)
    assert skipped == ({"BBB": f"It ended at {data['time'].iloc[-1]}."} if has_ended else {})
    assert skipped == load(built).forecast(data).skipped
    assert_matches(rows, predict(built, data), run)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: rows.drop(columns="price"), "no column price. They have: date"),
        (lambda rows: rows.dropna(subset="sales"), "is known ahead, and north has no value for it"),
        (lambda rows: rows.assign(date="1/2/2020"), "“1/2/2020” could be day first or month"),
        (lambda rows: rows.assign(date="soon"), r"“soon” in date, rows\[0\], is not a time"),
        (lambda rows: rows.assign(price="1,500"), r"rows\[0\], could be 1500 or 1.5"),
        (lambda rows: rows.assign(price="ask"), r"“ask” in price, rows\[0\], is not a number"),
        (lambda rows: rows.assign(date=rows["date"].str[:7]), "two rows at 2020-01-01"),
        (lambda rows: rows.assign(kind=["town", "mall"] * (len(rows) // 2)), "kind is static"),
        (lambda rows: rows[:0], "one or more rows"),
    ],
)
def test_a_mistake_in_the_rows_is_named(spoil, message, planned, module, node):
    with pytest.raises(ScriptError, match=message):
        forecast(node, module, spoil(data_of(planned).query("shop == 'north'")))


def test_rows_as_people_write_them_give_the_clean_rows_forecast(planned, module, node):
    data = data_of(planned)
    dressed = data.assign(
        date=pd.to_datetime(data["date"]).dt.strftime("%a %d/%m/%Y"),
        price=data["price"].map("{} €".format).str.replace(".", ","),
    )
    assert forecast(node, module, dressed[::-1]).equals(forecast(node, module, data))


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "Pacific/Kiritimati", "America/Santiago"])
def test_a_date_at_local_or_utc_midnight_is_that_day(zone, planned, module):
    script = """
        const { forecast } = await (await import(process.argv[1])).load();
        const rows = JSON.parse((await import("node:fs")).readFileSync(0));
        const ways = [String, (day) => new Date(day), (day) => new Date(`${day}T00:00`)];
        for (const way of ways)
          console.log(JSON.stringify(await forecast(rows.map(x => ({ ...x, date: way(x.date) })))));
    """
    text, at_utc, at_local = subprocess.check_output(
        [shutil.which("node"), "--input-type=module", "-e", script, (module / "index.js").as_uri()],
        input=json.dumps(rows_of(data_of(planned))).encode(),
        env=os.environ | {"TZ": zone},
    ).splitlines()
    assert text == at_utc == at_local


def test_its_types_take_rows_of_an_interface(module):
    (module.parent / "use.mts").write_text("""
        import { load } from "./forecaster/index.js";
        interface Sale { date: Date; shop: string; sales: number | null; note?: string }
        declare const rows: Sale[];
        const { forecast, totals } = await load();
        const sum: number = (await forecast(rows))[0].forecast + (await totals(rows))[0].total;
        // @ts-expect-error: a number is no row
        await forecast([sum]);
    """)
    options = ["--ignoreConfig", "--noEmit", "--strict", "--module", "nodenext"]
    tsc = [shutil.which("npx"), "--no", "--", "tsc", *options, module.parent / "use.mts"]
    subprocess.run(tsc, cwd=ROOT, check=True)


def test_too_few_rows_and_a_wrong_step_are_named(built, node, tmp_path):
    module, data = built / "bundle" / "forecaster", data_of(built).query("symbol == 'AAA'")
    with pytest.raises(ScriptError, match=r"needs the last \d+ rows, and AAA has 1\."):
        forecast(node, packaged(built, "lstm", tmp_path), data.tail(1))
    with pytest.raises(ScriptError, match=r"further apart .* which is 1 day"):
        forecast(node, module, data[::5])


def test_it_runs_in_a_page_and_in_a_worker(planned, module, node, context):
    data = data_of(planned)
    (module / "index.html").write_text("<link rel=icon href=data:,>")
    (module / "worker.js").write_text(
        'import { load } from "./index.js";'
        "onmessage = async ({ data }) => postMessage(await (await load()).forecast(data));"
    )
    script = """async rows => {
        const worker = new Worker("worker.js", { type: "module" });
        worker.postMessage(rows);
        const theirs = new Promise(resolve => worker.onmessage = ({ data }) => resolve(data));
        const { load } = await import(new URL("index.js", location));
        return [await (await load()).forecast(rows), await theirs];
    }"""
    with hosting(module) as host, context.new_page() as page:
        page.goto(host.url)
        answers = page.evaluate(f"text => ({script})(JSON.parse(text))", json.dumps(rows_of(data)))
    for answer in answers:
        assert_matches(pd.DataFrame(answer), forecast(node, module, data), Run.open(planned))


def test_each_kinds_own_downloads_run(built, context, tmp_path):
    import onnxruntime

    run = Run(shutil.copytree(built / "run", tmp_path / "run"))
    folder = export(tmp_path, onnx=True) / "downloads"
    (tmp_path / "index.html").write_text("<link rel=icon href=data:,>")
    script = """async ([name, inputs]) => {
        const { tf, model } = await import(new URL(`${name}/index.js`, location));
        const tensors = model.inputNames.map(x => tf.tensor(inputs[x] ?? inputs[""]));
        return [...model.predict(tensors).dataSync()];
    }"""
    history = run.history()
    with hosting(tmp_path) as host, context.new_page() as page:
        page.goto(host.url)
        for name, network in run.manifest.networks.items():
            if network.mode == "blend":
                continue
            description, origin = run.tested(name).record.description, run.checks(name).origins[:1]
            feed, model = Feed(history, description), keras_model(run.tested(name).keras_path())
            if network.mode == "steps":
                inputs = feed.ports(origin, 0)
            else:
                inputs = {"": feed.windows(origin, length=description.inputs.window)}
            given = [inputs.get(port.name, inputs.get("")) for port in model.inputs]
            wanted = np.ravel(model(given if given[1:] else given[0]))

            zipfile.ZipFile(folder / f"{name}-tfjs.zip").extractall(tmp_path / name)
            got = page.evaluate(script, [name, {key: x.tolist() for key, x in inputs.items()}])
            np.testing.assert_allclose(got, wanted, atol=1e-4)

            session = onnxruntime.InferenceSession(folder / f"{name}-model.onnx")
            ports = session.get_inputs()
            states = [np.zeros((1, port.shape[-1]), np.float32) for port in ports[len(given) :]]
            feeds = dict(zip((port.name for port in ports), given + states, strict=True))
            np.testing.assert_allclose(session.run(None, feeds)[0].ravel(), wanted, atol=1e-4)
