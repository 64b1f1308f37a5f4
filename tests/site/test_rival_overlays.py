import shutil

import pytest
from playwright.sync_api import expect

from pastcast.api import stages
from pastcast.formats.run import Run


def test_a_rival_is_replayed_where_it_has_a_forecast(rivalled, visit, tmp_path):
    rivalled = shutil.copytree(rivalled, tmp_path / "out")
    stages.export(rivalled)
    stages.site(rivalled)
    run = Run.open(rivalled)
    rows = run.predictions("Sharp").query("instrument == 'A' and step == 3")
    site = visit(rivalled).glance(instrument="A", at=rows.origin.iloc[2].isoformat())
    expect(site["rival-verdicts"]).to_contain_text("The model loses to Sharp.")
    for name in run.manifest.rivals:
        expect(site["scores"]).to_contain_text(run.manifest.models[name].sentence)
    site.page.get_by_label("Sharp").check()
    value = site.page.locator("#readout tr[data-model=Sharp] td").first
    expect(value).not_to_be_empty()
    shown = float(value.inner_text().replace(",", ""))
    assert shown == pytest.approx(rows.forecast.iloc[2], abs=0.06)
    site["forward"].click()
    expect(value).to_have_text("–")
