"""Follows docs/updating.md and its workflow, with local git and a loopback exchange.

PASTCAST_SIMULATED_DAYS=30 runs a month.
"""

import os
import re
import shutil
import subprocess
from datetime import timedelta
from pathlib import Path

import pandas as pd
import yaml
from typer.testing import CliRunner

from pastcast import api
from pastcast.cli import app
from pastcast.formats import record
from pastcast.formats.record import Record
from tests.data.exchanges import as_coinbase, hosting
from tests.series import tiny

DOCS = Path(__file__).parents[2] / "docs"
DAYS = int(os.environ.get("PASTCAST_SIMULATED_DAYS", "2"))


def shell(script):
    done = subprocess.run(["bash", "-ec", script], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def run(script):
    """pastcast runs in this process, where the exchange and the date are simulated."""
    if not script.startswith("pastcast "):
        return shell(script)
    words = shell(script.replace("pastcast", r"printf '%s\n'", 1)).splitlines()
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    assert result.exit_code == 0, result.output


def test_the_workflow_keeps_a_record_from_a_fresh_checkout_each_day(tmp_path, monkeypatch):
    workflow = yaml.safe_load((DOCS / "scheduled-update.yml").read_text())
    steps = [
        x["run"]
        for x in workflow["jobs"]["update"]["steps"]
        if x.get("name", "Install") != "Install"
    ]
    remote, home = tmp_path / "remote.git", tmp_path / "home"
    (tmp_path / "git-config").write_text(
        "[user]\nname = A user\nemail = user@example.org\n[core]\nautocrlf = true\n"
    )
    for name, value in (
        workflow["env"] | {"GIT_CONFIG_GLOBAL": str(tmp_path / "git-config")}
    ).items():
        monkeypatch.setenv(name, value)
    first_morning = record.now().replace(hour=0, minute=17, second=0) - timedelta(days=DAYS + 1)
    with hosting(monkeypatch) as host:
        as_coinbase(host, monkeypatch)

        def wake(day, folder):
            morning = first_morning + timedelta(days=day)
            monkeypatch.setattr(record, "now", lambda: morning)
            midnight = int(morning.timestamp()) // 86_400 * 86_400
            host.times = list(range(midnight - (250 + day) * 86_400, midnight, 86_400))
            monkeypatch.chdir(folder)

        (home / ".github/workflows").mkdir(parents=True)
        shutil.copy(DOCS / "scheduled-update.yml", home / ".github/workflows/update.yml")
        wake(0, home)
        api.fetch(
            "BTC/USD",
            exchange="coinbaseexchange",
            start=first_morning.date() - timedelta(250),
            out="btc.csv",
        )
        api.build("btc.csv", settings=[*tiny("mlp"), "forecast.horizon=2", "forecast.baselines=[]"])
        shell(f"git init --bare --initial-branch main {remote}")
        for line in re.findall(r"^   ((?:git|echo) .*)", (DOCS / "updating.md").read_text(), re.M):
            shell(line.replace("REPOSITORY", str(remote)))
        # The last day runs twice, and then fetches another span with no new row.
        for number, day in enumerate([*range(1, DAYS + 1), DAYS]):
            shell(f"git clone {remote} {tmp_path}/{number}")
            wake(day, tmp_path / str(number))
            for step in steps:
                run(step.replace("90 days", f"{90 - number} days"))
    out = Path(workflow["env"]["FOLDER"])
    assert len(shell("git log --oneline").splitlines()) == 1 + DAYS
    assert set(shell(f"git log --format= --name-status {out}/record").split()[::2]) == {"A"}
    assert shell(f"git log --oneline {out}/bundle").count("\n") == 1
    assert not re.search(r"btc\.csv|/run/|/site/", shell("git ls-files"))
    assert not any(str(tmp_path).encode() in x.read_bytes() for x in out.rglob("*") if x.is_file())
    issued, outcomes = Record(out).forecasts, Record(out).outcomes
    assert (len(issued), len(outcomes)) == (2 * (DAYS + 1), 2 * DAYS - 1)
    assert not issued["backfilled"].any()
    published = pd.read_csv(out / "site" / "forecast.csv")
    assert list(published["time"]) == list(issued["time"][-2:])
