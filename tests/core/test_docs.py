"""The docs' examples run, and nothing that a user can type is missing from them."""

import re
import shlex
import tomllib
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from pastcast.cli import app
from pastcast.config import Config, load_source
from pastcast.config.loading import recipe_names
from pastcast.config.models import KINDS, settings_class
from pastcast.config.section import Section
from pastcast.trainer.features.catalogue import FEATURES
from pastcast.trainer.models.baselines import BASELINES
from tests.series import bars, saved

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
MANUAL = "\n".join(page.read_text() for page in PAGES)


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    return [(language, code) for language, code in found if language in languages]


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "sh", "toml", "python")],
    ids=lambda own: own.name,
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(saved(bars(400), tmp_path, "prices.csv").parent)
    for language, code in blocks(page, "sh", "toml", "python"):
        if language == "toml":
            Path("example.toml").write_text(code)
            assert load_source("example.toml").config.model_fields_set == set(tomllib.loads(code))
        elif language == "python":
            exec(code, {})
        else:
            for program, *words in map(shlex.split, code.splitlines()):
                result = CliRunner().invoke(app, words, catch_exceptions=False)
                assert (program, result.exit_code) == ("pastcast", 0), result.output


def test_every_command_and_option_is_documented():
    for name, command in get_command(app).commands.items():
        assert f"pastcast {name}" in (ROOT / "docs/commands.md").read_text()
        assert f"pastcast {name}" in command.epilog
        options = [own for param in command.params for own in param.opts if own.startswith("--")]
        assert [own for own in options if own not in MANUAL] == []


def test_every_setting_and_name_is_documented():
    tables = [type(own.default) for own in Config.model_fields.values()]
    tables = [own for own in (*tables, *map(settings_class, KINDS)) if issubclass(own, Section)]
    names = {name for table in tables for name in table.model_fields}
    names |= {*FEATURES, *BASELINES, *KINDS, *recipe_names()} - {"custom"}
    mention = r"`(\w+\.)?{0}( = \w+)?`|^{0} = "
    assert [own for own in names if not re.search(mention.format(own), MANUAL, re.MULTILINE)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda own: own.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", own.lower()).replace(" ", "-") for own in headings
            ]
