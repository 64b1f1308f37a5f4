"""The TypeScript that mirrors Python, on inputs that no trained run would give."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from pastcast.decoding import decode
from pastcast.exporter.bundle.packing import pack

ENTRY = """
export * from "./data/packing";
export * from "./forecast/decoding";
export * from "./clock";
export * from "./numbers";
"""


@pytest.fixture(scope="module")
def page(browser):
    script = subprocess.run(
        [shutil.which("npx"), "--no", "--", "esbuild", "--bundle", "--global-name=app"],
        input=ENTRY,
        cwd=Path(__file__).parents[2] / "site" / "app",
        capture_output=True,
        encoding="utf-8",
        check=True,
    ).stdout
    with browser.new_page() as opened:
        opened.add_script_tag(content=script)
        yield opened


@given(
    tables=st.lists(
        arrays(
            st.sampled_from(["float16", "float32", "float64", "int32", "bool"]),
            array_shapes(min_side=0),
        ),
        max_size=4,
    )
)
def test_packing_loses_nothing(page, tables):
    names = [str(index) for index in range(len(tables))]
    unpacked = page.evaluate(
        "async ([packed, names]) => names.map(await app.unpack(packed)).map(t => [...t.cells])",
        [pack(dict(zip(names, tables, strict=True))), names],
    )
    for cells, table in zip(unpacked, tables, strict=True):
        np.testing.assert_array_equal(np.array(cells, float), table.ravel().astype(float))


def test_every_float16_is_read_exactly(page):
    values = np.arange(2**16, dtype=np.uint16).view(np.float16)
    values = values[~np.isnan(values)]
    packed = pack({"all": values})
    assert packed["tables"][0]["sizes"] == "2"
    text = page.evaluate("async p => (await app.unpack(p))('all').cells.join()", packed)
    np.testing.assert_array_equal(np.array(text.split(","), float), values)


@given(seed=st.integers(0, 10**6), logarithmic=st.booleans())
def test_decoding_matches_python(page, seed, logarithmic):
    rng = np.random.default_rng(seed)
    outputs = rng.normal(0, 5, (1, 3, 2, 8)).astype(np.float32)  # quantiles cross, logs overflow
    anchor, scale = rng.normal(0, 50, (1, 2)), rng.uniform(0.1, 3, (1, 2))
    spread, shrinkage = rng.uniform(0.5, 2, (3, 2)), rng.uniform(0, 1, 2)
    widening = rng.uniform(0.3, 3, (1, 2, 3))
    shared = {"anchor": anchor, "scale": scale, "widening": widening}
    point, quantiles = decode(
        outputs, **shared, spread=spread, shrinkage=shrinkage, logarithmic=logarithmic
    )
    decoding = {name: values[0, 1].tolist() for name, values in shared.items()}
    decoding |= {"target": 1, "spread": spread.tolist(), "shrinkage": shrinkage[1]}
    got = page.evaluate(
        "([outputs, decoding]) => app.decode(Float32Array.from(outputs), decoding)",
        [outputs.ravel().tolist(), decoding | {"logarithmic": logarithmic}],
    )
    np.testing.assert_allclose(got["point"], point[0, :, 1], rtol=1e-9)
    np.testing.assert_allclose(got["quantiles"], quantiles[0, :, 1], rtol=1e-9)


@given(
    minute=st.integers(10**7, 3 * 10**7),
    zone=st.sampled_from(["UTC", "America/St_Johns", "Asia/Kathmandu", "Europe/Berlin"]),
)
@example(minute=26_948_219, zone="Europe/Berlin")  # either side of a clock change
@example(minute=26_948_220, zone="Europe/Berlin")
def test_the_time_field_shows_the_datas_wall_clock(page, minute, zone):
    stamp = pd.Timestamp(60 * minute, unit="s", tz="UTC")
    field, again = page.evaluate(
        """([timezone, iso]) => {
            const clock = new app.Clock({ timezone, step: 60e6 });
            const field = clock.toField(clock.parse(iso));
            return [field, clock.toField(clock.fromField(field))];
        }""",
        [zone, stamp.isoformat()],
    )
    assert field == again == f"{stamp.tz_convert(zone):%Y-%m-%dT%H:%M}"


def test_times_less_than_a_second_apart_have_their_own_labels(page):
    script = "time => new app.Clock({ timezone: 'UTC', step: 250e3 }).label(time)"
    assert page.evaluate(script, 1_250_000) == "1 Jan 1970, 00:00:01.250"


@pytest.mark.parametrize(
    ("value", "step", "signed", "text"),
    [
        (0.0000125, 0.0000025, False, "0.0000125"),
        (100_500, 500, False, "100,500"),
        (2.85e12, 5e10, False, "2.85T"),
        (-3e6, 1e6, True, "−3M"),
        (0.2, 0.1, True, "+0.2"),
    ],
)
def test_a_mark_on_the_axis_is_short_and_exact(page, value, step, signed, text):
    assert page.evaluate("given => app.formatTick(...given)", [value, step, signed]) == text
