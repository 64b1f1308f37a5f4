import shlex
import tomllib
from pathlib import Path

import pytest
import tomli_w

from pastcast import api
from pastcast.config import Config, load_source
from pastcast.config.loading import recipe_names, source_name, with_settings
from pastcast.errors import UserError


@pytest.mark.parametrize(
    ("setting", "hint"),
    [
        ("train.epoch=3", "train.epochs"),
        ("forcast.window=3", "forecast"),
        ("window=3", "forecast.window"),
        ("train.learning_rate=0.1", "models.lstm.learning_rate"),
        ("models.lstm.unit=[3]", "models.lstm.units"),
        ("models.lstm.kind=stacked_lstm", "stacked-lstm"),
        ("forecast.horizon=0", "forecast.horizon"),
        ("split.test_start=soon", "such as 2024-01-31"),
        ("models.lstm.dropout=[0.1]", "one for each"),
        ("title.text=1", "not a table"),
        ("train.epochs", "KEY=VALUE"),
        ("models.a/b.kind=mlp", "folder's name"),
    ],
)
def test_a_mistake_names_its_fix(setting, hint):
    with pytest.raises(UserError, match=hint):
        load_source("stocks", settings=[setting])


@pytest.mark.parametrize(
    "title", ["Gold & Co", "2024", "true", "1.50", "2024-01-02", "a=b", "5 # 6"]
)
def test_a_title_stays_text(title):
    assert load_source(settings=[f"title={title}"]).config.title == title


def test_set_takes_toml_values():
    config = load_source(settings=["models.lstm.units=[4, 2]", 'title="Quoted"']).config
    assert config.title == "Quoted"
    assert config.models["lstm"].units == [4, 2]
    assert config.models["lstm"].rates == [0.2, 0.1]


def test_paths_are_relative_to_the_config_and_stay_private(tmp_path):
    path = tmp_path / "mine.toml"
    text = '[data]\r\npath = "in/a.csv"\r\n[models.own]\r\nkind = "net.py:build"\r\n'
    path.write_text(text, encoding="utf-8-sig")
    source = load_source(path, settings=[f"site.templates={tmp_path}/pages"])
    assert source.config.data.path == tmp_path / "in" / "a.csv"
    assert source.config.models["own"].kind == f"{tmp_path}/net.py:build"
    assert str(tmp_path) not in tomli_w.dumps(source.config.public()) + source.command


@pytest.mark.parametrize(
    "setting",
    [
        "data.path={}a b.csv",
        "data.path='{}a.csv'",
        'data={{target = "a/b", path = "{}a.csv"}}',
        "site={{templates='{}pages'}}",
        'models.own={{kind = "{}net.py:build", patience = 3}}',
        "sweep.values.models.own.kind=['{0}a.py:one', '{0}b.py:two']",
        'title=Gold / Silver, "a/b"',
    ],
)
@pytest.mark.parametrize("folder", ["/home/me/", "../my work/"])
def test_a_command_keeps_all_of_a_setting_but_its_folders(setting, folder):
    command = load_source("stocks", settings=[setting.format(folder)]).command
    assert shlex.split(command)[-1] == setting.format("")


@pytest.mark.parametrize("name", recipe_names())
def test_a_recipe_survives_being_stored(name):
    config = load_source(name).config
    stored = Config.model_validate(tomllib.loads(tomli_w.dumps(config.public())))
    assert (stored.models, stored.split) == (config.models, config.split)
    assert with_settings(config, {"train.seed": 4}).train.seed == 4


@pytest.mark.parametrize(
    ("source", "name"),
    [(None, "stocks"), ("a/GLD.csv.gz", "GLD"), ("BRK.B.csv", "BRK.B"), ("etfs/", "etfs")],
)
def test_the_output_is_named_after_the_source(source, name):
    assert source_name(source) == name


def test_data_in_a_folder_named_as_a_recipe_is_the_users(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("stocks").mkdir()
    assert load_source(data=Path("stocks")).config.data.path == tmp_path / "stocks"
    assert load_source("./stocks").config.data.path == tmp_path / "stocks"


def test_a_starter_config_keeps_the_paths_that_it_was_given(tmp_path):
    rows = "".join(f"{step},{step % 7}\n" for step in range(200))
    (data := tmp_path / "sales.csv").write_text(f"step,sales\n{rows}")
    settings = {"rivals.planner.path": tmp_path / "plan.csv", "site.templates": tmp_path / "own"}
    config = load_source(api.init(data, out=tmp_path / "sales.toml", settings=settings)).config
    assert config.rivals["planner"].path == tmp_path / "plan.csv"
    assert (config.data.path, config.site.templates) == (data, tmp_path / "own")
