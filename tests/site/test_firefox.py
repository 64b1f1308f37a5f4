"""Firefox gets what Python got, and can scrub."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from pastcast.formats.run import Run
from tests.site.hosting import hosting
from tests.site.pages import forecasts, last_step, origins

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")


@pytest.mark.skipif(not FIREFOX and "CI" not in os.environ, reason="Firefox is not installed")
def test_parity_and_a_scrub(built):
    run, days = Run.open(built).manifest, origins(built, "AAA")
    requests = [{"model": model, "origin": days[40].isoformat()} for model in run.networks]
    with hosting(built / "site") as host:
        command = ["node", Path(__file__).with_name("firefox.mjs"), FIREFOX, host.url]
        printed = subprocess.check_output([*command, json.dumps(requests)], encoding="utf-8")
    seen = json.loads(printed)

    assert (seen["errors"], seen["notices"]) == ([], 0)
    assert seen["gaps"].keys() == run.networks.keys()
    assert max(seen["gaps"].values()) < 1e-4
    for model, answer in zip(run.networks, seen["answers"], strict=True):
        rows = forecasts(built, model, instrument="AAA", origin=days[40])
        np.testing.assert_allclose(answer["forecast"], rows["forecast"], rtol=1e-5)
    expected = last_step(built, run.headline, "AAA", days[seen["position"]])["q05"]
    assert float(seen["band"].split()[0]) == pytest.approx(expected, abs=0.01)
