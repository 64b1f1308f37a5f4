"""The docs' examples run, and nothing that a user can type is missing from them."""

import inspect
import re
import runpy
import shlex
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from pastcast import api
from pastcast.api.stages import train
from pastcast.cli import app
from pastcast.config import Config, load_source
from pastcast.config.loading import recipe_names
from pastcast.config.models import FILE_KINDS, KINDS, settings_class
from pastcast.config.section import Section
from pastcast.exporter.serving import serving
from pastcast.trainer.features.catalogue import FEATURES
from pastcast.trainer.models.baselines import BASELINES
from tests.series import bars, saved

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
MANUAL = "\n".join(page.read_text() for page in PAGES)
WEB_APP = ROOT / "docs/walkthrough-web-app.md"
OWN_MODEL = ROOT / "docs/walkthrough-own-model.md"
APART = (WEB_APP, OWN_MODEL)  # each has a test of its own

# Readers train in full. These settings are added to each example's, to keep the tests short.
BRIEFLY = {"train.epochs": 1, "train.refit": "never", "forecast.baselines": [], "backtest.folds": 2}
BRIEFLY |= {"site.playground": "false"}
MODELS = {
    "walkthrough-sales.md": {"models.pretrained.batches": 2},
    "backtests-and-sweeps.md": {"models.pretrained.fine_tune": "false"},
    "walkthrough-web-app.md": {"models.pretrained.fine_tune": "false"},
}
OTHERWISE = {"models.mlp.units": [4], "forecast.window": 16}


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    return [(language, code) for language, code in found if language in languages]


def run_command(line, settings):
    program, *words = shlex.split(line)
    if program == "python":
        runpy.run_path(*words)
    elif program == "pastcast":
        if words[0] in ("build", "train", "backtest", "sweep"):
            words += [f"--set={setting}" for setting in settings]
        if words[0] in ("backtest", "sweep"):
            words += ["--workers=1"]
        result = CliRunner().invoke(app, words, catch_exceptions=False)
        assert result.exit_code == 0, result.output
    else:
        subprocess.run([program, *words], check=True)


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """Runs a page's examples in order, in a copy of the examples' folder."""
    for path in filter(Path.is_file, (ROOT / "docs/examples").iterdir()):
        shutil.copy(path, tmp_path)
    monkeypatch.chdir(saved(bars(400), tmp_path, "prices.csv").parent)

    def follow_page(page):
        brief = [f"{k}={v}" for k, v in (BRIEFLY | MODELS.get(page.name, OTHERWISE)).items()]

        def train_briefly(*sources, settings, train=api.train, **options):
            given = [f"{key}={value}" for key, value in settings.items()]
            return train(*sources, settings=[*given, *brief], **options)

        monkeypatch.setattr(api, "train", train_briefly)
        for language, code in blocks(page, "sh", "toml", "python"):
            if language == "toml":
                Path("example.toml").write_text(code)
                assert load_source("example.toml").config.model_fields_set == set(
                    tomllib.loads(code)
                )
            elif language == "python":
                exec(code, {})
            else:
                for line in code.splitlines():
                    run_command(line, brief)

    return follow_page


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "sh", "toml", "python") and page not in APART],
    ids=lambda page: page.name,
)
def test_the_examples_run(page, follow):
    follow(page)


def test_the_web_app_shows_pythons_forecast(follow, browser):
    follow(WEB_APP)
    with serving(Path.cwd()) as address, browser.new_page() as page:
        page.goto(f"{address}web-app.html")
        page.wait_for_function("!document.body.innerText.includes('Loading')", timeout=90_000)
        assert page.get_by_role("status").inner_text().startswith("In all")
        shown = page.locator("td:nth-child(2)").all_inner_texts()
    expected = api.predict("out/visits", "visits.csv")["forecast"]
    assert list(map(float, shown)) == pytest.approx(list(expected), abs=0.6)


def test_the_own_model_walkthrough_has_its_notebooks_scaler_and_verdict(follow, capsys):
    follow(OWN_MODEL)
    assert capsys.readouterr().out.strip() in OWN_MODEL.read_text().splitlines()
    report = api.report(train("example.toml", settings=["forecast.baselines=[]"]))
    assert report["models"]["mine"]["verdict"] == "worse"
    assert "saw later rows" in report["imported_caveats"][1]


def test_the_sales_walkthrough_shows_its_config_whole():
    [(_, shown)] = blocks(ROOT / "docs/walkthrough-sales.md", "toml")
    assert shown == (ROOT / "docs/examples/shops.toml").read_text()


@pytest.mark.parametrize("name", [name for name in api.__all__ if name.islower()])
def test_every_parameter_of_the_api_is_documented(name):
    functions, meanings = (ROOT / "docs/python.md").read_text().split("## Parameters")
    parameters = inspect.signature(getattr(api, name)).parameters.values()
    bare = [inspect.Parameter(one.name, one.kind) for one in parameters]
    assert f"`{name}{inspect.Signature(bare)}`" in functions
    explained = "".join(re.findall(r"^\| (.*?) \| \S", meanings, re.MULTILINE))
    assert [one.name for one in bare if f"`{one.name}`" not in explained] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [x.name for x in ROOT.glob("docs/*.md") if f"(docs/{x.name})" not in readme] == []


def test_every_command_and_option_is_documented():
    for name, command in get_command(app).commands.items():
        assert f"pastcast {name}" in (ROOT / "docs/commands.md").read_text()
        assert f"pastcast {name}" in command.epilog
        options = [x for param in command.params for x in param.opts if x.startswith("--")]
        assert [option for option in options if option not in MANUAL] == []


def test_every_setting_and_name_is_documented():
    tables = [type(field.default) for field in Config.model_fields.values()]
    tables = [x for x in (*tables, *map(settings_class, KINDS)) if issubclass(x, Section)]
    names = {name for table in tables for name in table.model_fields}
    names |= {*FEATURES, *BASELINES, *KINDS, *recipe_names()} - set(FILE_KINDS)
    mention = r"`(\w+\.)?{0}( = \w+)?`|^{0} = "
    assert [x for x in names if not re.search(mention.format(x), MANUAL, re.MULTILINE)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
