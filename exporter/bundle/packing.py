"""Tables of numbers as compact, lossless JSON. `site/app/data/packing.ts` reads them."""

import base64
import math
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from pastcast.arrays import Array


def pack(tables: Mapping[str, Array]) -> dict[str, Any]:
    """Each table is [row, ...], and is stored by column, in the narrowest exact float."""
    layout = []
    content = bytearray()
    for name, table in tables.items():
        flat = table.reshape(len(table), math.prod(table.shape[1:]))
        columns = [_narrowest(column) for column in flat.T]
        sizes = "".join(str(column.itemsize) for column in columns)
        layout.append({"name": name, "rows": len(table), "sizes": sizes})
        for column in columns:
            # All first bytes, then all second bytes: signs and exponents then compress well.
            content += column.view(np.uint8).reshape(-1, column.itemsize).T.tobytes()
    return {"tables": layout, "data": base64.b64encode(zlib.compress(content)).decode("ascii")}


def _narrowest(column: Array) -> Array:
    exact = column.astype("<f8")
    for kind in ("<f2", "<f4"):
        with np.errstate(over="ignore"):
            narrow = exact.astype(kind)
        if np.array_equal(narrow, exact, equal_nan=True):
            return narrow
    return exact
