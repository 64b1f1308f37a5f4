"""Follows docs/publishing.md, with a local repository and a local host."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from pastcast.exporter.ahead.folder import AheadFolder
from pastcast.exporter.site import build_site
from pastcast.formats.run import Run
from tests.site.pages import MISTYPED
from tests.site.published import published_numbers

DOCS = Path(__file__).parents[2] / "docs"


def test_the_site_holds_what_it_says_and_no_more(planned, node):
    holdings = AheadFolder(planned / "ahead").contents.holdings
    assert holdings.sentence in (planned / "site" / "index.html").read_text("utf-8")
    assert set(holdings.columns) == {"sales", "price", "event", "kind"}

    data = pd.read_csv(planned.parent / "series.csv", na_values=MISTYPED)
    published = published_numbers(planned / "site", node)
    found = data[["sales", "price", "cost"]].apply(
        lambda values: values.notna() & np.isin(values.round(9), published.round(9))
    )
    assert not found["cost"].any()
    # The plan is among them, and the first value, which the audit notes, is not.
    dates = data["date"][found.any(axis=1)]
    assert data["date"].min() < holdings.first <= dates.min()
    assert pd.Timestamp(dates.min()) - pd.Timestamp(holdings.first) <= pd.Timedelta(days=7)
    assert dates.max() == holdings.last == data["date"].max()


def test_the_cells_that_the_audit_quotes_stay_private(planned):
    assert MISTYPED in Run.open(planned).manifest_path.read_text("utf-8")
    for path in [*(planned / "site").rglob("*"), planned / "bundle" / "bundle.json"]:
        assert path.is_dir() or not re.search(f"{MISTYPED}|987\\.65", path.read_text("latin-1")), (
            path
        )


def test_the_module_holds_none_of_the_rows(planned, node):
    data = pd.read_csv(planned.parent / "series.csv", na_values=MISTYPED)
    published = published_numbers(planned / "bundle" / "forecaster", node)
    assert len(published) > 100
    values = data[["sales", "price", "cost"]].dropna().to_numpy()
    assert not np.isin(values.round(9), published.round(9)).any()


def test_the_github_pages_steps_publish_a_working_site(copy, tmp_path, visit, monkeypatch):
    for name, value in {"NAME": "A user", "EMAIL": "user@example.org"}.items():
        monkeypatch.setenv(f"GIT_AUTHOR_{name}", value)
        monkeypatch.setenv(f"GIT_COMMITTER_{name}", value)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "no-config"))
    remote, site = tmp_path / "remote.git", copy / "site"
    subprocess.run(["git", "init", "--bare", remote], check=True)
    (site / ".github" / "workflows").mkdir(parents=True)
    shutil.copy(DOCS / "github-pages.yml", site / ".github" / "workflows" / "pages.yml")
    commands = re.findall(r"^ +(git .*)", (DOCS / "publishing.md").read_text("utf-8"), re.MULTILINE)

    def follow(steps):
        for step in steps:
            words = [remote if word == "REPOSITORY" else word for word in shlex.split(step)]
            subprocess.run(words, cwd=site, check=True)

    follow(commands)
    changed = next((copy / "bundle" / "downloads").glob("predictions*"))
    changed.write_bytes(changed.read_bytes()[::-1])
    build_site(copy)
    follow(commands[-3:])

    # What the workflow does: check out, upload a folder less its hidden files, and deploy that.
    workflow = yaml.safe_load((DOCS / "github-pages.yml").read_text("utf-8"))
    _, upload, deploy = workflow["jobs"]["publish"]["steps"]
    [branch] = workflow[True]["push"]["branches"]  # YAML reads the key `on` as true
    assert deploy["uses"].startswith("actions/deploy-pages@")
    assert workflow["permissions"]["pages"] == workflow["permissions"]["id-token"] == "write"
    checkout, deployed = tmp_path / "checkout", tmp_path / "deployed"
    subprocess.run(["git", "clone", "--branch", branch, remote, checkout], check=True)
    assert (checkout / ".github" / "workflows" / "pages.yml").exists()
    hidden = shutil.ignore_patterns(".*")
    shutil.copytree(checkout / upload["with"]["path"], deployed / "site", ignore=hidden)

    [versioned] = deployed.glob("site/v-*")
    assert (versioned / "downloads" / changed.name).read_bytes() == changed.read_bytes()
    visitor = visit(deployed).glance()
    assert max(visitor.page.evaluate("pastcast.check()").values()) < 1e-4
    for link in visitor.page.locator("a[download]").all():
        assert visitor.page.request.get(link.evaluate("link => link.href")).ok
    assert visitor.errors == []
