"""Orders that arrive in pieces give what the whole file would.

PASTCAST_SPLITS=100 tries more ways to split a list.
"""

import os
import shutil
from functools import cache

import numpy as np
import pandas as pd
import pytest

from pastcast import api
from pastcast.errors import UserError
from pastcast.formats.live import Live
from tests.living.conftest import contents, set_day
from tests.living.orders import BUILT, at, between, orders, outcomes, totals, train
from tests.sharing import shared_build

listed = cache(orders)
TIMED, DATED = listed(timed=True), listed(timed=False)


@shared_build
def timed_run(folder):
    return train(TIMED, folder)


@shared_build
def dated_run(folder):
    return train(DATED, folder)


@shared_build
def weekly_run(folder):
    return train(DATED, folder, "1w")


class Till:
    def __init__(self, out, patch):
        self.out, self.patch = out, patch

    def give(self, frame, day=200, **options):
        """By default long after the file's time, when the clock tells nothing."""
        set_day(self.patch, BUILT + day)
        api.update(self.out, frame, **options)
        return outcomes(self.out)

    def refuses(self, frame, cause, day=200, **options):
        before = contents(self.out)
        with pytest.raises(UserError, match=cause):
            self.give(frame, day, **options)
        assert contents(self.out) == before

    @property
    def ahead(self):
        return Live(self.out / "live").table("steps")


@pytest.fixture
def till(request, tmp_path, monkeypatch):
    monkeypatch.setattr(api.stages, "_refresh_site", lambda folder: None)

    def start(kind):
        run = request.getfixturevalue(f"{kind}_run")
        return Till(shutil.copytree(run, tmp_path / kind), monkeypatch)

    return start


def order(day, amount=25.0, shop="North"):
    return pd.DataFrame({"time": [at(day)], "shop": shop, "amount": amount})


DOUBT = "--append.*--revise"


@pytest.mark.parametrize("days", [1, 2, 3])
def test_whole_days_with_clock_times_are_scored(till, days):
    shop = till("timed")
    assert shop.give(between(TIMED, 0, days)) == totals(TIMED, range(days))
    for frame in (between(TIMED, None, days), between(TIMED, 0, days)):
        predicted = api.predict(shop.out, frame)
        expected = shop.ahead[shop.ahead["instrument"].isin(frame["shop"])]
        np.testing.assert_allclose(predicted["forecast"], expected["forecast"], rtol=1e-5)


@pytest.mark.parametrize("day", [2, 200])
def test_a_stray_order_is_refused_and_the_corrected_file_is_taken(till, day):
    shop, new = till("dated"), between(DATED, 0, 2)
    shop.refuses(pd.concat([new, order(92)]), "2021-10-19.*far past", day)
    shop.refuses(pd.concat([between(DATED, None, 2), order(900)]), "far past", day)
    assert shop.give(new, day) == totals(DATED, range(2))


@pytest.mark.parametrize("stray", [40, 150])
def test_the_next_whole_file_takes_back_a_stray_order_and_its_zeros(till, stray):
    shop = till("dated")
    found = shop.give(pd.concat([between(DATED, 0, 1), order(stray)]), revise=True)
    assert found["kiosk", 2] == 0
    assert shop.give(between(DATED, None, 2)) == totals(DATED, range(2))
    assert set(shop.ahead["origin"]) == {f"{at(1):%F}"}


def test_a_late_order_is_doubtful_and_is_added_once(till):
    shop = till("dated")
    for day in (3, 6):
        shop.give(between(DATED, day - 3, day))
    file = pd.concat([order(0), between(DATED, 6, 7)])
    shop.refuses(file, DOUBT)
    expected = totals(pd.concat([DATED, order(0)]), range(7))
    assert shop.give(file, append=True) == expected
    once = contents(shop.out)
    assert shop.give(file, append=True) == shop.give(file) == expected
    assert contents(shop.out) == once and api.report(shop.out)["record"]["corrected"] == 1
    shop.refuses(order(-190), "too long ago.*whole file", append=True)


def test_a_day_in_two_files_is_added_or_replaced_as_the_user_says(till):
    shop, day = till("dated"), between(DATED, 0, 1)
    shop.give(day[::2])
    shop.refuses(day[1::2], DOUBT)
    assert shop.give(day[1::2], append=True) == totals(DATED, [0])
    assert shop.give(day[::2]) == totals(DATED, [0])
    shop.refuses(day[::3], "either", append=True, revise=True)
    busy = {"shops": ["North", "South"]}
    assert shop.give(day[::3], revise=True).items() >= totals(day[::3], [0], **busy).items()


def test_a_week_in_pieces_waits_until_it_is_whole(till):
    shop = till("weekly")
    assert shop.give(between(DATED, 0, 3)) == {}
    assert shop.give(between(DATED, 3, 9)) == totals(DATED, [0], length=7)
    # A window of the latest days starts within a week, and repeats some orders.
    assert shop.give(between(DATED, -11, 14)) == totals(DATED, [0, 7], length=7)
    assert api.report(shop.out)["record"]["notes"] == []
    shop.give(between(DATED, 14, 16))
    assert shop.give(between(DATED, 18, 21)) == totals(DATED, [0, 7], length=7)
    assert shop.give(between(DATED, 16, 18)) == totals(DATED, [0, 7, 14], length=7)


@pytest.mark.parametrize(("kind", "cut"), [("dated", 0), ("timed", 0), ("timed", 0.55)])
def test_a_missed_upload_waits(till, kind, cut):
    shop, frame = till(kind), {"dated": DATED, "timed": TIMED}[kind]
    if cut:
        shop.give(between(frame, 0, cut))
    later = shop.give(between(frame, 1 + cut, 3))
    assert later == totals(frame, [2] if cut else [1, 2])
    assert shop.give(between(frame, cut, 1 + cut)) == totals(frame, range(3))


@pytest.mark.parametrize("start", [0, None])
def test_a_shop_that_reports_late_waits_and_a_slow_one_sold_nothing(till, start):
    shop, new = till("dated"), between(DATED, 0, 3)
    north = pd.concat([between(DATED, start, 0), new[new["shop"] == "North"]])
    assert shop.give(north) == totals(north, range(3), shops=["North", "kiosk"])
    assert shop.give(new[new["shop"] != "North"]) == totals(DATED, range(3))


def test_a_shop_that_has_stopped_selling_gets_zeros(till):
    shop, new = till("dated"), between(DATED, 0, 14)
    found = shop.give(pd.concat([between(DATED, None, 0), new[new["shop"] != "North"]]))
    assert [found["North", day] for day in range(3)] == [0, 0, 0]


@pytest.mark.parametrize("start", [0, None])
def test_todays_orders_so_far_wait(till, start):
    shop, today = till("dated"), between(DATED, 1, 2)
    file = pd.concat([between(DATED, start, 1), today[::2]])
    assert shop.give(file, day=1) == totals(DATED, [0])
    assert set(shop.ahead["origin"]) == {f"{at(0):%F}"}
    once = contents(shop.out)
    shop.give(file, day=2)
    assert contents(shop.out) == once
    assert shop.give(between(DATED, start, 2), day=2) == totals(DATED, range(2))


@pytest.mark.parametrize("booked", [[2], [1, 2, 3]])
def test_today_waits_beside_orders_booked_for_the_next_days(till, booked):
    shop, file = till("dated"), pd.concat([between(DATED, None, 1), *map(order, booked)])
    assert shop.give(file, day=1) == totals(DATED, [0])
    assert set(shop.ahead["origin"]) == {f"{at(0):%F}"}
    assert shop.give(between(DATED, None, 4), day=4) == totals(DATED, range(4))


def test_a_renamed_shop_is_refused_or_else_keeps_its_forecasts(till):
    shop, whole = till("dated"), between(DATED, None, 2)
    shop.refuses(between(DATED, 0, 2).replace("North", "north"), "North as north.*--revise")
    shop.refuses(whole.replace("North", "Uptown"), "North as Uptown")
    assert shop.give(whole.replace("North", "Uptown"), revise=True) == totals(DATED, range(2))
    found = shop.give(between(DATED, 2, 3).replace("North", "Uptown"))
    assert found["North", 2] == found["Uptown", 2] == totals(DATED, [2])["North", 2]
    assert set(shop.ahead["instrument"]) == {"Uptown", "South", "kiosk"}


def test_orders_in_cents_or_of_another_client_are_refused(till):
    shop, new = till("timed"), between(TIMED, 0, 2)
    shop.refuses(new.assign(amount=new["amount"] * 100), "another unit")
    other = between(TIMED, None, 2)
    shop.refuses(
        other.assign(amount=other["amount"].to_numpy()[::-1], shop=other["shop"].to_numpy()[::-1]),
        "unrelated",
    )


def split(frame, rng, *, timed):
    """Files cut at any moment. Some orders come late, and some files are whole or come twice."""
    files, new = [], between(frame, 0, 7)
    cuts = np.sort(rng.choice(len(new), 3, replace=False))
    piece = np.searchsorted(cuts, np.arange(len(new)), side="right")
    is_plain = rng.random() < 0.3
    piece = np.minimum(piece + (rng.random(len(new)) < 0.02 * (not is_plain)), 3)
    for number in np.unique(piece):
        file, kind = new[piece == number], rng.integers(4)
        if kind == 0:
            files.append(("whole", pd.concat([between(frame, None, 0), new[piece <= number]])))
        else:
            files.append(("plain" if is_plain and timed else "new", file))
        if kind == 1:
            files.append(("again", files[rng.integers(len(files))][1]))
    return files


@pytest.mark.parametrize("seed", range(int(os.environ.get("PASTCAST_SPLITS", "6"))))
def test_any_split_gives_a_groupby_or_is_refused(till, seed):
    timed, rng = bool(seed % 2), np.random.default_rng(seed)
    shop, frame = (
        till("timed" if timed else "dated"),
        orders(timed=timed, seed=seed, days=BUILT + 8),
    )
    for kind, file in split(frame, rng, timed=timed):
        before = contents(shop.out)
        try:
            shop.give(file)
            assert kind != "again" or contents(shop.out) == before
        except UserError as error:
            assert kind == "new" and "--append" in str(error) and contents(shop.out) == before
            shop.give(file, append=True)
    found, expected = shop.give(between(frame, 7, 8)), totals(frame, range(8))
    assert found.items() <= expected.items()
    assert found.keys() >= totals(frame, range(3)).keys()
    history = Live(shop.out / "live").history()
    rows = history.observed[:, 0] & (history.time >= at(0).value // 1000)
    days = (history.time[rows] - at(0).value // 1000) // 86_400_000_000
    names = np.array(history.names)[history.series[rows]]
    stored = dict(
        zip(zip(names, days, strict=True), history.columns["amount"][rows].round(6), strict=True)
    )
    assert stored.items() <= expected.items() and stored.keys() >= totals(frame, range(7)).keys()
