"""A stored run keeps what is obvious about its series: in `predict`, the module and `update`."""

import shutil

import numpy as np
import pandas as pd
import pytest

from pastcast import api
from pastcast.formats.run import Run
from tests.series import saved
from tests.sharing import shared_build
from tests.site.test_module import assert_matches, forecast, packaged

TIME = pd.date_range("2022-11-01", "2024-12-20")
SLUMP = pd.date_range("2023-12-27", "2024-02-20")


def file_of():
    rng = np.random.default_rng(0)
    dates = np.where(TIME.strftime("%m-%d") == "12-25", 0.3, 1) * (1 + (TIME.day == 28))
    values = {
        "shop": 100 * dates * rng.normal(1, 0.03, len(TIME)) * np.where(TIME.isin(SLUMP), 0.1, 1),
        "full": rng.normal(97, 5, len(TIME)).clip(max=100),
        "total": rng.poisson(0.5, len(TIME)).cumsum(),
    }
    frame = pd.concat(pd.DataFrame({"time": TIME, "name": x, "y": y}) for x, y in values.items())
    frame = frame.assign(order_id=rng.permutation(len(frame)), invoice_no=np.arange(len(frame)))
    return frame[(frame.name != "shop") | (frame.time.dt.day_of_week != 0)].round({"y": 2})


@shared_build
def obvious(folder):
    settings = ["forecast.horizon=10", "forecast.holidays=FR", "forecast.baselines=[]"]
    settings += ["data.ignore=[[2023-12-27, 2024-02-20]]", "site.playground=false"]
    return api.build(saved(file_of()[:-5], folder), out=folder / "out", settings=settings)


def assert_obvious(table, file):
    shop, full, total = (table[table.instrument == x] for x in ("shop", "full", "total"))
    wanted = {"2024-12-23": 0, "2024-12-24": 100, "2024-12-25": 30, "2024-12-28": 200}
    got = dict(zip(shop.time.astype(str), shop.forecast, strict=True))
    assert {day: got[day] for day in wanted} == pytest.approx(wanted, rel=0.15)
    assert full.q95.max() == 100
    assert total.q05.min() >= file.y.iloc[-1] and total.q05.is_monotonic_increasing


def test_predict_and_the_module_agree_on_it(obvious, node, tmp_path):
    file = file_of()[["time", "name", "y"]].astype({"time": str})  # the numbers are not needed
    assert_obvious(table := api.predict(obvious, file), file)
    got = forecast(node, packaged(obvious, None, tmp_path), file)
    assert_matches(got, table, Run.open(obvious))


def test_effects_are_fitted_again_for_the_forecast_ahead_with_no_second_copy_of_weights(obvious):
    assert (obvious / "run" / "ahead" / "pretrained").is_dir()
    assert not list((obvious / "ahead").rglob("*.bin"))


def test_an_update_keeps_it_and_names_a_wild_last_row(obvious, tmp_path, capsys):
    file = file_of()[["time", "name", "y"]]
    api.update(out := shutil.copytree(obvious, tmp_path / "out"), file[-5:])
    assert_obvious(pd.read_csv(out / "site" / "forecast.csv"), file)
    newer = pd.DataFrame({"time": ["2024-12-21"], "name": "full", "y": 150})
    api.update(out, newer)
    assert "The last value of y in full, at 2024-12-21" in " ".join(capsys.readouterr().err.split())
