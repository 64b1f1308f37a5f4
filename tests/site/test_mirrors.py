"""The TypeScript that mirrors Python, on inputs that no trained run would give."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from pastcast.decoding import decode
from pastcast.exporter.bundle.packing import pack
from tests.site.pages import compiled

ENTRY = """
export * from "./data/packing";
export * from "./forecast/decoding";
export * from "./numbers";
"""


@pytest.fixture(scope="module")
def page(browser):
    with browser.new_page() as opened:
        opened.add_script_tag(content=compiled(ENTRY))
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
