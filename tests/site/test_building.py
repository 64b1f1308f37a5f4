"""The bundle's and the site's folders."""

import gzip
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from pastcast.api.stages import export
from pastcast.errors import UserError
from pastcast.exporter.browser_code import ASSETS
from pastcast.exporter.bundle import downloads, export_bundle, overlays, replay
from pastcast.exporter.bundle.folder import Bundle
from pastcast.exporter.bundle.outcomes import summarise_outcomes
from pastcast.exporter.site import build_site
from pastcast.formats.run import Run
from tests.site.pages import DEAR, HOSTILE, PENNY


def edit_run(out, **changes):
    run = Run.open(out)
    run.write_manifest(run.manifest.model_copy(update=changes), run.lineup)


def with_templates(out, files):
    folder = out.parent / "my templates"
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    edit_run(out, site={"templates": str(folder), "url": "https://example.org/gold"})


def test_a_site_needs_a_bundle_of_the_same_run(copy, tmp_path):
    with pytest.raises(UserError, match="Train and export first"):
        build_site(tmp_path / "empty")
    edit_run(copy, run_id="another")
    with pytest.raises(UserError, match="comes from another run"):
        build_site(copy)
    shutil.rmtree(copy / "bundle")
    with pytest.raises(UserError, match="Export first"):
        build_site(copy)


def test_a_site_needs_neither_the_run_nor_keras(built, tmp_path):
    for name in ("bundle", "live", "record", "ahead"):
        shutil.copytree(built / name, tmp_path / name)
    script = (
        "import sys; from pastcast.api.stages import site; site(sys.argv[1]);"
        "assert not {'keras', 'tensorflow'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
    assert (tmp_path / "site/index.html").read_bytes() == (built / "site/index.html").read_bytes()


def test_the_same_run_exports_the_same_site(labelled, tmp_path):
    for name in ("run", "live", "record"):
        shutil.copytree(labelled / name, tmp_path / name)
    export(tmp_path)
    page = build_site(tmp_path) / "index.html"
    assert page.read_bytes() == (labelled / "site" / "index.html").read_bytes()
    [entry, *_] = zipfile.ZipFile(tmp_path / "bundle" / "downloads" / "mlp-tfjs.zip").infolist()
    assert entry.date_time[0] == 1980  # the format's "no date"


def test_the_first_loads_code_leaves_room_for_bitcoins_network():
    """Of 500 kB, its weights, rows and text take about 315."""
    files = [(ASSETS / name).read_bytes() for name in ("app.js", "worker.js", "app.css")]
    assert sum(len(gzip.compress(file, 6)) for file in files) < 184_000


def test_a_users_files_survive_a_rebuild(built, tmp_path):
    shutil.copytree(built / "bundle", tmp_path / "bundle")
    (tmp_path / "site").mkdir()
    for name in ("CNAME", ".nojekyll"):
        (tmp_path / "site" / name).write_text("mine")
    build_site(tmp_path)
    site = build_site(tmp_path)
    assert (site / "CNAME").read_text() == (site / ".nojekyll").read_text() == "mine"


def test_a_template_can_be_overridden_and_extended(copy, visit):
    card = (
        '{% include "pastcast/sections/card.html" %}<p id="mine">{{ run.headline }} {{ site }}</p>'
    )
    with_templates(copy, {"sections/card.html": card, "sections/inside.html": ""})
    page = (build_site(copy) / "index.html").read_text(encoding="utf-8")
    assert "my templates" not in page
    assert '<meta property="og:image" content="https://example.org/gold/preview.png">' in page
    assert Image.open(copy / "site" / "preview.png").size == (1200, 630)

    site = visit(copy).glance()
    assert site["mine"].text_content().startswith(Run.open(copy).manifest.headline)
    assert (site["card"].count(), site["inside"].count(), site.errors) == (1, 0, [])


def test_a_users_own_section_joins_the_contents(copy, visit):
    files = {
        "index.html": '{% extends "pastcast/index.html" %}{% block sections %}{{ super() }}'
        '{% include "mine/notes.html" %}{% endblock %}',
        "mine/notes.html": '<section id="notes"><h2>Q&amp;<i>A</i></h2></section>',
        "sections/errors.html": "",
        "sections/._card.html": "what macOS leaves",
        "README.md": "",
    }
    with_templates(copy, files)
    build_site(copy)
    labels = visit(copy).glance().page.locator(".contents a").all_text_contents()
    assert labels[:2] + labels[-1:] == ["Chart", "What comes next", "Q&A"]
    assert "Errors" not in labels


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "must be a folder"),
        ({"footer.html": ""}, "Did you mean sections/footer.html"),
        (
            {"sections/card.html": "", "sections/score.html": ""},
            "mean sections/scores.html",
        ),
        ({"sections/card.html": "", "sections/Intro.html.txt": ""}, "mean sections/intro.html"),
        ({"sections/footer.html": "\n{% if %}"}, "sections/footer.html, line 2"),
        ({"sections/footer.html": "{{ run.titel }}"}, "footer.html, line 1: .*titel"),
        ({"sections/footer.html": "\n\n{{ run.title | number }}"}, "footer.html, line 3"),
        ({"sections/card.html": '{% include "sections/card.html" %}'}, "pastcast/NAME"),
    ],
)
def test_a_mistake_in_a_template_is_named_and_spares_the_site(files, message, copy):
    before = (copy / "site" / "index.html").read_bytes()
    with_templates(copy, files)
    with pytest.raises(UserError, match=message):
        build_site(copy)
    assert (copy / "site" / "index.html").read_bytes() == before


def test_the_site_holds_no_local_path(awkward):
    for path in [*(awkward / "site").rglob("*"), *(awkward / "bundle").rglob("*")]:
        assert path.is_dir() or awkward.parent.name.encode() not in path.read_bytes(), path


def test_downloads_hold_the_predictions_as_text_and_the_models(awkward, tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "MOST_CSV_ROWS", 10**6)
    run, bundle = Run.open(awkward), Bundle(tmp_path)
    shutil.copytree(awkward / "bundle" / "models", tmp_path / "models")
    downloads.write_downloads(run, bundle, packaged="gru")

    table = pd.read_csv(bundle.downloads / "predictions.csv")
    assert set(table["instrument"]) == {f"'{PENNY}", DEAR}
    assert set(table["target"]) == {"close", HOSTILE}
    np.testing.assert_allclose(table.query("model == 'gru'")["q05"], run.predictions("gru")["q05"])
    assert "model.json" in zipfile.ZipFile(bundle.downloads / "gru-tfjs.zip").namelist()


def test_onnx_models_are_among_the_downloads(labelled, tmp_path):
    shutil.copytree(labelled / "run", tmp_path / "run")
    assert (export_bundle(tmp_path, onnx=True) / "models" / "mlp" / "model.onnx").is_file()
    site = build_site(tmp_path)
    [model] = site.rglob("*.onnx")
    assert f'href="{model.relative_to(site).as_posix()}"' in (site / "index.html").read_text(
        "utf-8"
    )


def test_many_predictions_come_in_parts(built, tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "MOST_CSV_ROWS", 0)
    monkeypatch.setattr(downloads, "PARQUET_ROWS", 300)
    monkeypatch.setattr(downloads, "ROOM_FOR_PARTS", 100)
    run, bundle = Run.open(built), Bundle(tmp_path)
    shutil.copytree(built / "bundle" / "models", tmp_path / "models")
    downloads.write_downloads(run, bundle, packaged="gru")

    verdict = pd.read_csv(bundle.downloads / "verdict.csv")
    errors = verdict[["forecast", "baseline", "no_change"]].sub(verdict["actual"], axis=0).abs()
    units = errors["no_change"].groupby(verdict["instrument"]).transform("mean")
    errors = errors.div(units, axis=0).sum()
    skill = run.manifest.models[run.manifest.headline].test.skill
    assert 1 - errors["forecast"] / errors["baseline"] == pytest.approx(skill.value)
    assert list(bundle.downloads.glob(f"predictions-{skill.baseline}.*.parquet"))
    parts = sorted(bundle.downloads.glob("predictions-lstm.*.parquet"))
    assert len(parts) == 3
    joined = pd.concat(map(pd.read_parquet, parts), ignore_index=True)
    pd.testing.assert_frame_equal(joined, run.predictions("lstm"), check_dtype=False, rtol=1e-6)

    monkeypatch.setattr(downloads, "MOST_PARTS", 2)
    monkeypatch.setattr(downloads, "ROOM_FOR_PARTS", 0)
    fewer = Bundle(shutil.copytree(tmp_path / "models", tmp_path / "fewer/models").parent)
    listed = {x.file: x.about for x in downloads.write_downloads(run, fewer, packaged="gru")}
    given = [name for name in run.manifest.networks if f"predictions-{name}.1.parquet" in listed]
    assert given == [run.manifest.headline]
    assert "part 2 of 3. The site has no room" in listed[f"predictions-{given[0]}.2.parquet"]
    assert f"predictions-{given[0]}.3.parquet" not in listed


def test_files_and_the_index_do_not_grow_with_the_series(labelled, tmp_path, monkeypatch):
    monkeypatch.setattr(replay, "MOST_FILES", 4)
    monkeypatch.setattr(overlays, "MOST_FILES", 2)
    monkeypatch.setattr(overlays, "VALUES_PER_FILE", 1)
    index = replay.ReplayWriter.of(Run.open(labelled)).write(Bundle(tmp_path))
    counts = [len(list(tmp_path.glob(f"data/{x}/*"))) for x in ("series", "rows", "baseline-*")]
    assert counts == [2, 2, 2]
    assert (index.series_count, len(index.instruments)) == (200, 20)
    assert not any("unit 1" in x.read_text() for x in tmp_path.glob("data/forecasters/*"))
    # What the page opens on is the same, however large the other files have grown.
    for file in ("series/0.json", "rows/0.dat", "baseline-0/0.dat"):
        assert (tmp_path / "data" / file).read_bytes() == (
            labelled / "bundle/data" / file
        ).read_bytes()


def test_baselines_lose_their_bands_and_then_their_place_to_fit(awkward, tmp_path, monkeypatch):
    def shipped(room):
        monkeypatch.setattr(overlays, "MOST_ROOM", room)
        index = replay.ReplayWriter.of(Run.open(awkward)).write(Bundle(tmp_path))
        return {baseline.name: baseline.has_band for baseline in index.baselines}

    assert shipped(10**6) == {"no-change": False, "ewma": True}
    assert shipped(2000) == {"no-change": False, "ewma": False}
    assert shipped(0) == {"no-change": False}


def test_the_histograms_bias_is_weighted_as_the_scores_are(labelled, tmp_path):
    run = Run(shutil.copytree(labelled / "run", tmp_path / "run"))
    scored, rows = run.test_origins(), run.predictions("mlp")
    errors = (rows["forecast"] - rows["actual"]).to_numpy()
    weights = scored.weights.copy()
    weights[weights != 0] = np.where(errors > 0, 5, 1)
    run.write_test_origins(replace(scored, weights=weights))
    expected = (5 * errors[errors > 0].sum() + errors[errors <= 0].sum()) / weights.sum()
    assert summarise_outcomes(run).bias == pytest.approx(expected)
