"""Drives the page as a visitor does."""

from urllib.parse import urlencode

import pandas as pd
from playwright.sync_api import expect

from pastcast.formats.run import Run

HOSTILE = '</script><img src=x onerror="window.hacked=1">&amp; {{ 7*7 }}'
PENNY = '=HYPERLINK("x")/../<b>penny'
DEAR = "__proto__"

# Every wait is for a condition, so this only bounds a failing test.
PATIENCE_MS = 180_000
expect.set_options(timeout=PATIENCE_MS)


class Visit:
    def __init__(self, page, host):
        self.page, self.host = page, host
        self.errors, self.urls = [], []
        page.on("console", lambda line: line.type == "error" and self.errors.append(line.text))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("request", lambda request: self.urls.append(request.url))

    def open(self, *, ready=True, **view):
        self.page.goto(f"{self.host.url}?{urlencode(view, doseq=True)}")
        if ready:
            self.page.evaluate("pastcast.ready")
        return self

    def __getitem__(self, id):
        return self.page.locator(f"#{id}")

    def predict(self, requests):
        """All at once, so that they overlap."""
        return self.page.evaluate("all => Promise.all(all.map(pastcast.predict))", requests)

    def choose_series(self, name):
        self["pick-instrument"].select_option(name)

    def scrub(self, position):
        self["scrubber"].fill(str(position))

    def position(self):
        return int(self["scrubber"].input_value())

    def value_cell(self, model):
        return self.page.locator(f'#readout tr[data-model="{model}"] td').first

    def arrives_at(self, origin):
        """Waits until the figures are those of this daily origin."""
        expect(self["forecast-origin"]).to_have_text(f"{origin.day} {origin:%b %Y}")


def number(locator):
    return float(locator.text_content().replace(",", "").replace("−", "-").rstrip("%"))


def forecasts(out, model, **wanted):
    """Python's test forecasts."""
    rows = Run.open(out).predictions(model)
    return rows[(rows[list(wanted)] == pd.Series(wanted)).all(axis=1)] if wanted else rows


def origins(out, instrument):
    run = Run.open(out)
    return list(forecasts(out, run.manifest.headline, instrument=instrument)["origin"].unique())
