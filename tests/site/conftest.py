import shutil
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest

from tests.series import bars, saved
from tests.sharing import shared_build
from tests.site import bakeries
from tests.site.hosting import hosting
from tests.site.node import running_node
from tests.site.pages import DEAR, HOSTILE, MISTYPED, PATIENCE_MS, PENNY, WINDOW, visiting

LONG_MEMORY_UNITS = 9


def remember_long(patch):
    """Fresh recurrent weights forget within 60 steps, and would hide a lost state."""
    import keras

    for cell, keeping_gate in ((keras.layers.LSTMCell, 1), (keras.layers.GRUCell, 0)):

        def build(self, shape, original=cell.build, gate=keeping_gate):
            original(self, shape)
            if self.units == LONG_MEMORY_UNITS:
                bias = self.bias.numpy()
                bias.reshape(-1)[gate * self.units : (gate + 1) * self.units] = 6
                self.bias.assign(bias)

        patch.setattr(cell, "build", build)


@shared_build
def awkward(folder):
    """A build with hostile names, extreme prices, two targets, filled rows, a broken sequence,
    a clock change, several chunks, and networks that remember long."""
    from pastcast.api.stages import build

    frames = []
    for seed, (name, price) in enumerate([(PENNY, 1e-5), (DEAR, 1e5)]):
        frame = bars(
            4000, seed=seed, memory=0.6, freq="min", start="2021-03-25 18:00Z", price=price
        )
        absent = [3100, 3101, 3500, *range(3600, 3700)]
        frames.append(frame.drop(index=absent).assign(symbol=name, **{HOSTILE: frame["high"]}))
    data = saved(pd.concat(frames)[["time", "symbol", "close", HOSTILE]], folder)
    settings = [
        *(f"{key}={HOSTILE}" for key in ("title", "site.description", "site.units", "site.credit")),
        f"data.target=['close', '''{HOSTILE}''']",
        "data.timezone=Europe/Berlin",
        "split={validation_start = 2021-03-26T08:00:00Z, test_start = 2021-03-26T14:00:00Z}",
        "forecast={window = 128, baselines = ['ewma']}",
        "train.epochs=1",
        *(
            f"models.{name}={{kind = '{kind}', units = [{units}], learning_rate = 0.02}}"
            for name, kind, units in [
                ("_carried (1)", "stacked-lstm", 4),
                ("lstm", "stacked-lstm", LONG_MEMORY_UNITS),
                ("gru", "stateful-gru", LONG_MEMORY_UNITS),
            ]
        ),
    ]
    with pytest.MonkeyPatch.context() as patch:
        remember_long(patch)
        return build(data, out=folder / "out", settings=settings)


@shared_build
def labelled(folder):
    """A build whose time is a step number and whose target is a label, on 200 instruments."""
    from pastcast.api.stages import build

    rng = np.random.default_rng(0)
    frame = pd.MultiIndex.from_product(
        [[f"unit {number}" for number in range(200)], range(60)], names=["unit", "step"]
    ).to_frame(index=False)
    frame["signal"] = rng.normal(size=len(frame))
    frame["label"] = frame["signal"] + rng.normal(0, 0.3, len(frame))
    settings = [
        *("data.time=step", "data.instrument=unit", "data.target=label", "data.lookahead=2"),
        "forecast={window = 4, features = ['signal'], baselines = []}",
        "train.epochs=1",
        "models.mlp={units = [8], learning_rate = 0.02}",
    ]
    return build(saved(frame, folder), out=folder / "out", settings=settings)


@shared_build
def planned(folder):
    """A build of daily sales with a plan, categories, holidays, absent zeros and a blend.

    Each day's `price` is unique, as are those of the plan and of the unread column `cost`.
    Its audit finds a spike and a mistyped cell.
    """
    from pastcast.api.stages import build

    rng = np.random.default_rng(0)
    days, frames = pd.date_range("2020-01-01", periods=524), []
    for size, (shop, kind) in enumerate({"north": "town", "south": "mall"}.items(), 1):
        event = np.where(rng.random(len(days)) < 0.1, "fair", None)
        price, cost = rng.uniform(1, 3, (2, len(days))).round(9)
        sales = size * (40 + 9 * (days.day_of_week > 4) + 20 * (event == "fair") - 5 * price)
        sales = np.append((sales + rng.normal(0, 2, len(days))).round(7)[:-3], [np.nan] * 3)
        columns = {"sales": sales, "price": price, "event": event, "kind": kind, "cost": cost}
        frame = pd.DataFrame({"date": days, "shop": shop, **columns})
        frame.loc[[470, 471], "sales"] = np.nan
        frame.loc[50, "sales"] = 987.6543219
        frame["cost"] = frame["cost"].astype(object).mask(frame.index == 60, MISTYPED)
        frames.append(frame.drop(index=[100, 500]))
    settings = [
        *("data.target=sales", "data.instrument=shop", "data.absent=zero", "data.static=kind"),
        "data.known=['price', 'event']",
        "forecast={window = 16, horizon = 3, holidays = 'US', features = ['target', 'weekday']}",
        "forecast.baselines=['seasonal-naive', 'ridge', 'ets']",
        "train.epochs=1",
        "models.gru={kind = 'stateful-gru', units = [4], chunk = 8, learning_rate = 0.02}",
        "models.mix={kind = 'blend', members = ['gru', 'ridge', 'ets'], weights = [1, 8, 1]}",
    ]
    return build(saved(pd.concat(frames), folder), out=folder / "out", settings=settings)


@pytest.fixture(scope="session")
def node(tmp_path_factory):
    with running_node(tmp_path_factory.mktemp("node")) as evaluate:
        yield evaluate


@shared_build
def living(folder):
    """A build with a plan of numbers, flags and categories, and with holidays."""
    return bakeries.build(folder)


@shared_build
def updated(folder, living):
    """The same after three updates, in a checkout that has no run."""
    return bakeries.update(living, folder)


@pytest.fixture
def copy(built, tmp_path):
    """An output folder that a test may change."""
    return shutil.copytree(built, tmp_path / "out")


@pytest.fixture(scope="session")
def context(browser):
    """The visitor is far from the data's time zone."""
    with browser.new_context(timezone_id="Asia/Tokyo", has_touch=True, viewport=WINDOW) as shared:
        shared.set_default_timeout(PATIENCE_MS)
        shared.new_page()
        yield shared


@pytest.fixture
def visit(context):
    """Hosts an output folder's site. The test then opens it, and may first break the host.

    All visits share one tab, as a new one costs as much as the page. So each ends the one before.
    """
    with ExitStack() as stack:

        def start(out, *, viewport=WINDOW):
            stack.close()
            host = stack.enter_context(hosting(out / "site"))
            return stack.enter_context(visiting(context.pages[0], host, viewport))

        yield start
