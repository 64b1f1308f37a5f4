"""A marker is planted in each thing that a site must not hold, and all its files are searched."""

import zipfile
import zlib
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from pastcast import api
from tests.series import saved, tiny

ROWS = 150


def sales(level, rows=ROWS, *, seed):
    rng, time = np.random.default_rng(seed), pd.date_range("2023-01-02", periods=rows + 3)
    values = (level + rng.normal(0, 9, ROWS + 9) + 90 * (np.arange(ROWS + 9) % 9 == 0)).round(5)[
        : rows + 3
    ]
    event = np.where(np.arange(rows + 3) % 9 == 0, "TOWN-FAIR", "")
    frame = pd.DataFrame({"date": time, "shop": "North", "sales": values, "event": event})
    return frame.assign(sales=frame["sales"][:rows], price=2 + np.arange(rows + 3) % 3 / 4)


def holding(markers, *folders):
    """The markers that some file holds: as text, as a packed float, in an archive or a table."""
    contents = []
    for path in (x for folder in folders for x in folder.rglob("*") if x.is_file()):
        contents += [path.name.encode(), content := path.read_bytes()]
        with suppress(zlib.error):
            contents.append(zlib.decompress(content.partition(b"\n")[2]))
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                contents += map(archive.read, archive.namelist())
        elif path.suffix == ".parquet":
            contents.append(pd.read_parquet(path).to_csv().encode())
    everything = b"".join(contents)
    return {x for x in markers if str(x).encode() in everything}


@pytest.mark.parametrize("ahead", [True, False])
def test_a_site_holds_nothing_private(tmp_path, ahead):
    out = tmp_path / "out"
    settings = [
        *tiny("mlp"),
        "train.refit=never",
        "data.instrument=shop",
        "data.known=['event', 'price']",
        "data.target=sales",
    ]
    settings += ["forecast.horizon=3", "forecast.baselines=['ridge']", "site.playground=false"]
    theirs = sales(7000, ROWS + 2, seed=0).replace("TOWN-FAIR", "THEIR-EVENT")
    hidden = [*settings, "site.ahead=false"]
    api.train(
        saved(theirs[: ROWS + 3].assign(sales=theirs["sales"][:ROWS]), tmp_path),
        out=out,
        settings=hidden,
    )
    api.update(out, saved(theirs, tmp_path))
    first_client = {*theirs["sales"][ROWS - 1 : ROWS + 2], "THEIR-EVENT"}

    ours = sales(300, seed=1).assign(cost=4242.4242, note="UNREAD-NOTE")
    ours.loc[ROWS + 1, ["event", "price"]] = ["SECRET-LAUNCH", 31.4159]
    later = {"date": ours["date"].max() + pd.Timedelta(days=30), "price": 27.1828}
    ours = pd.concat([ours, ours[-1:].assign(**later), ours[-1:].assign(shop="UNOPENED-SHOP")])
    file = saved(ours, tmp_path / "PRIVATE-FOLDER")
    api.build(file, out=out, settings=settings if ahead else hidden)
    private = {*first_client, 4242.4242, "UNREAD-NOTE", 27.1828, "UNOPENED-SHOP", "PRIVATE-FOLDER"}
    public = {ours["sales"].iloc[ROWS - 1], "TOWN-FAIR"}
    (public if ahead else private).add("SECRET-LAUNCH")
    private |= set() if ahead else {31.4159}
    assert holding(private | public, out / "site", out / "bundle") == public
    assert holding(first_client, out / "record-set-aside-1") == first_client - {"THEIR-EVENT"}
    assert holding(first_client, out / "record", out / "live") == set()
