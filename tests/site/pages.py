"""Drives the page as a visitor does."""

import json
import math
import shutil
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import Error, expect

from pastcast.api.stages import site
from pastcast.exporter.bundle.folder import Bundle
from pastcast.formats.run import Run
from pastcast.formats.staging import LEDGER

HOSTILE = '</script><img src=x onerror="window.hacked=1">&amp; {{ 7*7 }}'
PENNY = '=HYPERLINK("x")/../<b>penny'
DEAR = "__proto__"
MISTYPED = "ask Alice"
PHONE, WINDOW = {"width": 390, "height": 664}, {"width": 900, "height": 640}

# Every wait is for a condition, so this only bounds a failing test.
PATIENCE_MS = 90_000
expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def visiting(page, host, viewport):
    """A visit that leaves the tab as it found it."""
    visit, add_script = Visit(page, host), page.add_init_script
    listeners = {
        "console": lambda line: line.type == "error" and visit.errors.append(line.text),
        "pageerror": lambda error: visit.errors.append(str(error)),
        "request": lambda request: visit.urls.append(request.url),
    }
    with ExitStack() as undo, pytest.MonkeyPatch.context() as patch:
        patch.setattr(page, "add_init_script", lambda x: undo.enter_context(add_script(x)))
        for event, listener in listeners.items():
            page.on(event, listener)
            undo.callback(page.remove_listener, event, listener)
        if page.viewport_size != viewport:
            page.set_viewport_size(viewport)
        yield visit
    visit.devtools.send("Emulation.setScriptExecutionDisabled", {"value": False})
    with suppress(Error):  # a blank page has no storage
        page.evaluate("sessionStorage.clear()")
    page.goto("about:blank")
    visit.devtools.send("Network.clearBrowserCache")  # ports recur
    visit.devtools.detach()
    page.unroute_all()
    page.emulate_media(color_scheme="light", reduced_motion="no-preference")
    page.mouse.move(0, 0)


class Visit:
    def __init__(self, page, host):
        self.page, self.host = page, host
        self.devtools = page.context.new_cdp_session(page)
        self.errors, self.urls = [], []

    def open(self, *, ready=True, **view):
        self.page.goto(f"{self.host.url}?{urlencode(view, doseq=True)}")
        if ready:
            self.page.evaluate("pastcast.ready")
        return self

    def glance(self, **view):
        """Opens a short chart, which spares the page most of its earlier forecasts."""
        return self.open(span=9, **view)

    def dated(self, now):
        """Sets the visitor's clock, before the page opens."""
        self.page.add_init_script(f"Date.now = () => {now.timestamp() * 1000}")
        return self

    def without_scripts(self):
        self.devtools.send("Emulation.setScriptExecutionDisabled", {"value": True})
        return self

    def __getitem__(self, id):
        return self.page.locator(f"#{id}")

    def predict(self, requests):
        """All at once, so that they overlap."""
        return self.page.evaluate("all => Promise.all(all.map(pastcast.predict))", requests)

    def unfold(self):
        self.page.evaluate("document.querySelectorAll('.fold').forEach(fold => fold.open = true)")
        return self

    def scrub(self, position):
        self["scrubber"].fill(str(position))

    def swipe(self, start, *, across=0, down=0):
        """With a finger, from a point of the screen."""
        for step in range(7):
            point = {"x": start[0] + across * step / 6, "y": start[1] + down * step / 6}
            kind = "touchMove" if step else "touchStart"
            self.devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
        self.devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    def point_in(self, id, across=0.5, down=0.5):
        box = self[id].bounding_box()
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def position(self):
        return int(self["scrubber"].input_value())

    def value_cell(self, model):
        return self.page.locator(f'#readout tr[data-model="{model}"] td').first

    def arrives_at(self, origin):
        """Waits until the figures are those of this daily origin."""
        expect(self["forecast-origin"]).to_have_text(f"{origin.day} {origin:%b %Y}")


def figures(cells):
    """Every number in each cell."""
    texts = [x.replace(",", "").replace("−", "-") for x in cells.all_text_contents()]
    return np.array([list(map(float, text.split(" to "))) for text in texts]).squeeze()


def number(locator):
    return float(locator.text_content().replace(",", "").replace("−", "-").rstrip("%"))


def forecasts(out, model, **wanted):
    """Python's test forecasts."""
    rows = Run.open(out).predictions(model)
    return rows[(rows[list(wanted)] == pd.Series(wanted)).all(axis=1)] if wanted else rows


def last_step(out, model, instrument, origin):
    return forecasts(out, model, instrument=instrument, origin=origin).iloc[-1]


def errors(out, model, instrument):
    """By origin, summed over the steps."""
    rows = forecasts(out, model, instrument=instrument)
    return (rows["forecast"] - rows["actual"]).abs().groupby(rows["origin"]).sum()


def origins(out, instrument):
    run = Run.open(out)
    return list(forecasts(out, run.manifest.headline, instrument=instrument)["origin"].unique())


def store_changes(bundle):
    """To its contents, as if an export had written them."""
    bundle.write_contents(bundle.contents)
    ledger = bundle.folder / LEDGER
    ledger.write_text(json.dumps(json.loads(ledger.read_text()) | {"bundle.json": None}))


def rebuild(out, **changes):
    """Builds the site again, as if the run had said this."""
    shutil.rmtree(out / "run", ignore_errors=True)
    bundle = Bundle.open(out)
    for name, value in changes.items():
        setattr(bundle.contents.manifest, name, value)
    store_changes(bundle)
    site(out)
    return out


def compiled(entry):
    """A script that puts what `entry` exports from site/app in the global `app`."""
    return subprocess.run(
        [shutil.which("npx"), "--no", "--", "esbuild", "--bundle", "--global-name=app"],
        input=entry,
        cwd=Path(__file__).parents[2] / "site" / "app",
        capture_output=True,
        encoding="utf-8",
        check=True,
    ).stdout


def change_weights(path, change):
    """Rewrites a model's one weights file with `change` of all its numbers, each at its width."""
    [group] = json.loads(path.with_name("model.json").read_bytes())["weightsManifest"]
    fields = [
        (spec["name"], "<f2" if "quantization" in spec else "<f4", (math.prod(spec["shape"]),))
        for spec in group["weights"]
    ]
    stored = np.fromfile(path, fields)
    parts = [stored[name][0] for name, *_ in fields]
    changed = change(np.concatenate(parts, dtype="f4"))
    for part, values in zip(
        parts, np.split(changed, np.cumsum([x.size for x in parts[:-1]])), strict=True
    ):
        part[:] = values
    stored.tofile(path)
