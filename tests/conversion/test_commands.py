"""`pastcast convert` and `pastcast verify`, from a saved model to a browser."""

import json
import os
import shutil
import subprocess
import sys
from urllib.parse import urlsplit

import numpy as np
import pytest
from keras import layers as L
from typer.testing import CliRunner

from pastcast.api.conversion import convert, verify
from pastcast.cli import app
from pastcast.errors import UserError
from pastcast.exporter.serving import serving
from tests.conversion.lab import chain, randomised
from tests.series import TINY_MODELS
from tests.site.hosting import hosting
from tests.site.pages import PATIENCE_MS, change_weights


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def converted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("converted")
    model = chain((None, 2), L.GRU(3, stateful=True), L.Dense(2), batch=1)
    randomised(model).save(folder / "<b>mine.keras")
    result = run(
        "convert", folder / "<b>mine.keras", "--out", folder / "web", "--onnx", "--steps", 5
    )
    assert (result.exit_code, result.stdout) == (0, f"{folder / 'web'}\n")
    return folder / "web"


@pytest.fixture
def copy(converted, tmp_path):
    return shutil.copytree(converted, tmp_path / "web")


def nudge(path, index, amount):
    def nudged(weights):
        weights[index] += amount
        return weights

    change_weights(path, nudged)


def test_a_converted_model_verifies(converted):
    result = run("verify", converted)
    assert result.exit_code == 0
    assert result.stdout.startswith("<b>mine.keras: worst gap ")
    assert (converted / "model.onnx").exists()


def test_one_corrupted_weight_is_caught_by_the_numbers(copy):
    nudge(copy / "weights-1.bin", -1, 0.01)
    result = run("verify", copy)
    assert result.exit_code == 1
    assert "differs from Python by" in result.stdout


def test_a_corruption_too_small_for_the_numbers_is_caught_by_the_checksum(copy):
    nudge(copy / "weights-1.bin", 0, 1e-6)
    result = verify(copy)
    assert max(result.gaps.values()) < 1e-4
    assert [fault.endswith("not those that were written.") for fault in result.faults] == [True]


def test_a_page_that_cannot_run_is_a_mismatch(copy):
    (copy / "example.json").unlink()
    assert "HTTP 404" in verify(copy).faults[0]


def test_the_example_page_says_whether_it_matches(copy, browser):
    with serving(copy.parent) as url, browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)

        def opened():
            page = context.new_page()
            page.goto(f"{url}web/")
            page.evaluate("pastcast.ready")
            return page

        page = opened()
        assert page.inner_text("h1") == "<b>mine.keras"
        assert "matches Keras" in page.inner_text("#status")
        snippet = page.inner_text("pre") + "\nwindow.shape = result.shape;"
        page.add_script_tag(content=snippet, type="module")
        assert page.wait_for_function("window.shape").json_value() == [1, 2]
        nudge(copy / "weights-1.bin", -1, np.nan)
        assert "differ from Keras" in opened().inner_text("#status")


def test_an_older_folder_on_the_same_port_is_shown(tmp_path, browser):
    port = 0
    with browser.new_context() as context:
        page = context.new_page()
        for name, age in (("newer", 1.6e9), ("older", 1.5e9)):
            (tmp_path / "index.html").write_text(name)
            os.utime(tmp_path / "index.html", (age, age))
            with serving(tmp_path, port=port) as url:
                port = urlsplit(url).port
                page.goto(url)
                assert page.inner_text("body") == name
                page.reload()
                assert page.inner_text("body") == name


def test_a_second_model_in_the_same_folder_is_shown_despite_a_cache(copy, tmp_path, browser):
    second = randomised(chain((5, 2), L.Flatten(), L.Dense(1, name="second")), seed=1)
    second.save(tmp_path / "second.keras")
    first_page = (copy / "index.html").read_text()
    with hosting(copy) as host, browser.new_context() as context:
        page = context.new_page()
        page.goto(host.url)
        page.evaluate("pastcast.ready")
        convert(tmp_path / "second.keras", out=copy)
        page.reload()
        assert page.evaluate("pastcast.check()")["second.keras"] < 1e-4
        assert page.inner_text("#outputs td") == "second[0]"
        # The first page, as a cache may still hold it, with none of its files.
        (copy / "first.html").write_text(first_page)
        page.goto(f"{host.url}first.html?attempt=1")
        page.wait_for_selector("#status.bad:has-text('different conversions')")


def test_the_example_page_on_a_slow_host_a_faulty_one_and_none(copy, browser):
    with hosting(copy) as host, browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.clock.install()
        host.slow, host.missing, host.falls_back_to_page = "*.js", "*.bin", True
        page.goto(host.url, wait_until="domcontentloaded")
        assert page.inner_text("#status") == "Loading the model…"
        page.clock.fast_forward(30_000)
        assert "Still loading" in page.inner_text("#status")
        assert page.is_visible("#retry")
        host.released.set()
        page.wait_for_selector("#status.bad")
        host.missing = ""
        page.click("#retry")
        page.wait_for_selector("#status.good")
        page.clock.fast_forward(30_000)
        assert "matches Keras" in page.inner_text("#status")
        page.goto((copy / "index.html").as_uri())
        assert "needs a web server" in page.inner_text("#status")


def test_jax_converts_without_tensorflow(converted, tmp_path):
    hidden = "import sys; sys.modules['tensorflow'] = None; from pastcast.cli import main; main()"
    words = ["convert", converted.with_name("<b>mine.keras"), "--out", tmp_path, "--onnx"]
    command = [sys.executable, "-c", hidden, *words, "--steps=5"]
    subprocess.run(command, check=True)
    for name in ("model.json", "weights-1.bin", "model.onnx"):
        assert (tmp_path / name).read_bytes() == (converted / name).read_bytes()


def test_a_refused_model_leaves_the_last_conversion(copy, tmp_path):
    chain((4, 2), L.Conv1DTranspose(1, 1, name="culprit")).save(tmp_path / "bad.keras")
    before = json.loads((copy / "model.json").read_text())
    with pytest.raises(UserError, match="culprit"):
        convert(tmp_path / "bad.keras", out=copy)
    assert json.loads((copy / "model.json").read_text()) == before


@pytest.mark.parametrize("out", [".", ".."])
def test_the_current_folder_is_not_swapped_away(out, converted, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    with pytest.raises(UserError, match="holds the current folder"):
        convert(converted.with_name("<b>mine.keras"), out=out)


def test_a_folder_without_a_model(tmp_path):
    with pytest.raises(UserError, match="no site and no converted model"):
        verify(tmp_path)


def test_a_built_site_verifies_until_a_weight_is_corrupted(built, tmp_path):
    result = verify(built)
    assert result.ok, result.faults
    assert result.gaps.keys() == TINY_MODELS.keys()
    site = shutil.copytree(built / "site", tmp_path / "site")
    nudge(next(site.glob("*/models/cnn-bilstm/weights-1.bin")), -1, 0.1)
    nudge(next(site.glob("*/latest/models/*/weights-1.bin")), -1, 0.1)
    differs, refitted, tested = verify(site).faults
    assert differs.startswith("cnn-bilstm differs from Python")
    assert "latest" in refitted and "not those that were written" in refitted
    assert "cnn-bilstm" in tested and "not those that were written" in tested
