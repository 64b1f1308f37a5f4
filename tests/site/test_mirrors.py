"""The TypeScript that mirrors Python, on inputs that no trained run would give."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from pastcast.exporter.bundle.packing import pack
from tests.site import typescript
from tests.site.pages import compiled

ENTRY = """
export * from "../forecaster/packing";
export * from "./numbers";
"""


@pytest.fixture(scope="module")
def page(context):
    with context.new_page() as opened:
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
        [pack(dict(zip(names, tables, strict=True))).model_dump(), names],
    )
    for cells, table in zip(unpacked, tables, strict=True):
        np.testing.assert_array_equal(np.array(cells, float), table.ravel().astype(float))


@given(
    counts=st.lists(st.integers(-(10**6), 10**6) | st.integers(0, 10**15) | st.none(), min_size=1),
    decimals=st.integers(0, 10),
)
def test_decimals_are_read_exactly(page, counts, decimals):
    values = np.array([np.nan if x is None else float(f"{x}e-{decimals}") for x in counts])
    packed = pack({"all": values}).model_dump()
    text = page.evaluate("async p => (await app.unpack(p))('all').cells.join()", packed)
    np.testing.assert_array_equal(np.array(text.split(","), float), values)


def test_the_generated_types_are_current():
    assert typescript.RECORDS.read_text(encoding="utf-8") == typescript.generated()


def test_every_float16_is_read_exactly(page):
    values = np.arange(2**16, dtype=np.uint16).view(np.float16)
    values = values[~np.isnan(values)]
    packed = pack({"all": values}).model_dump()
    assert packed["tables"][0]["codings"] == ["f2"]
    text = page.evaluate("async p => (await app.unpack(p))('all').cells.join()", packed)
    np.testing.assert_array_equal(np.array(text.split(","), float), values)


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
