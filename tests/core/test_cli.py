import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pandas as pd
import pytest

from pastcast.spreadsheets import to_safe_csv


def pastcast(*words, cwd=None):
    command = [sys.executable, "-X", "importtime", "-m", "pastcast", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["build", "stock"], "Did you mean stocks"),
        (["train", "--set", "train.epoch=1"], "Did you mean train.epochs"),
        (["train", "bitcoin"], "pastcast fetch BTC/USD"),
        (["train", "gold"], "pastcast fetch GC=F"),
        (["train", "--set", "forecast.window=5000"], "Too little data"),
        (["report"], "pastcast train"),
        (["serve"], "pastcast site"),
    ],
)
def test_a_mistake_exits_2_with_its_fix_and_no_traceback(tmp_path, words, message):
    result = pastcast(*words, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_version_is_the_projects():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    result = pastcast("--version")
    assert (result.returncode, result.stdout) == (0, f"pastcast {project['version']}\n")


def test_light_commands_start_without_keras(built):
    data = built.parent / "series.csv"
    for words in (["--help"], ["audit", data], ["report", built], ["site", built]):
        result = pastcast(*words)
        assert result.returncode == 0
        imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
        assert "typer" in imported
        assert not {"keras", "tensorflow"} & imported


def test_report_leads_with_the_verdict(trained):
    report = json.loads(pastcast("report", trained, "--json").stdout)
    text = " ".join(pastcast("report", trained).stdout.split())
    assert text.startswith(report["models"][report["headline"]]["sentence"])


def test_names_stay_text_in_a_spreadsheet():
    frame = pd.DataFrame({"instrument": ["=1+1", "@A", "GC=F"], "forecast": [-1.5, 2, 3]})
    assert to_safe_csv(frame).split() == [
        "instrument,forecast",
        "'=1+1,-1.5",
        "'@A,2.0",
        "GC=F,3.0",
    ]
