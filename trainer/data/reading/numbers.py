"""From numbers as people write them to float64."""

import re
import unicodedata
from collections import Counter
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from pastcast.arrays import Array
from pastcast.errors import UserError
from pastcast.formats.file_layout import NumberFormat
from pastcast.trainer.data.reading.cells import is_text, mostly, sample_of, share_of

Formats = dict[str, NumberFormat]
TRUTH = {
    **dict.fromkeys(["true", "yes", "wahr", "vrai", "verdadero", "vero", "1"], 1.0),
    **dict.fromkeys(["false", "no", "falsch", "faux", "falso", "0"], 0.0),
}
_CURRENCY = r"(?:US|[RCA]|HK|NZ)?\$|[€£¥₹₩₽₺₿¢%]|°[CF]?|kr\.?|zł|Kč|Ft|Rs\.?"
_CURRENCY += "|USDT?|EUR|GBP|CHF|JPY|CAD|AUD|SEK|NOK|DKK|PLN|CZK|HUF|INR|CNY|BRL|MXN"
# Applied in order, with Python's engine to one cell and with Arrow's to a column.
_REWRITES = [
    (r"^\s*(?:[$€£¥₹]\s*-|-\s*[$€£¥₹])\s*$", "0"),  # as a spreadsheet's accounting format has it
    (rf"^\s+|\s*(?:{_CURRENCY})\s*|\s+$", ""),
    (r"^< ?", ""),
    (r"(\d)(?:\*+| ?[(\[][a-z][)\]]| [per])$", r"\1"),  # provisional, estimated or revised
    (r"^\((.*)\)$", r"-\1"),
    (r"^([\d.,]+)-$", r"-\1"),
    (r"^[−–]", "-"),
    (r"[ '’](\d{3})", r"\1"),
    (r"(\d) ?[Kk]$", r"\1e3"),
    (r"(\d)(?:m| ?M| ?Mio\.?)$", r"\1e6"),
    (r"(\d) ?(?:B|b|bn|Mrd\.?)$", r"\1e9"),
    (r"(\d)T$", r"\1e12"),
]
_NUMBER = r"[-+]?(?:(?:[0-9]+|[1-9][0-9]{0,2}(?:G[0-9]{2,3})*G[0-9]{3})(?:D[0-9]*)?|D[0-9]+)"
_NUMBER += r"(?:[eE][-+]?[0-9]{1,3})?"
# By decimal mark.
_PATTERNS = {
    ".": re.compile(_NUMBER.replace("G", ",").replace("D", r"\.")),
    ",": re.compile(_NUMBER.replace("G", r"\.").replace("D", ",")),
}
_is_bare_number = re.compile("|".join(one.pattern for one in _PATTERNS.values())).fullmatch
_UNDRESSED = re.compile(r"[-0-9.,/]*[0-9]|.*:.*")  # digits and marks alone, or a time
_CONTINENTAL = re.compile(r"^\d\d?\.\d\d?\.\d\d+(?: |$)|\d\s*€")  # 29.01.2024 or 5 €
_WITH_UNIT = re.compile(r"[-+−]?\d[\d.,]* ?([^\W\d_][^\s.,:]*)")  # 5 kWh or 3.2m/s
BELOW_A_BOUND = r"^\s*< ?[0-9.,]"  # `<1` is taken for 0.5
_OTHER_MARK = {".": ",", ",": "."}


def _bare(cell: str) -> str:
    """The digits, marks, sign and exponent of a number."""
    if _UNDRESSED.fullmatch(cell):
        return cell
    cell = unicodedata.normalize("NFKC", cell)
    for pattern, replacement in _REWRITES:
        cell = re.sub(pattern, replacement, cell)
    return cell


def looks_like_number(cell: str) -> bool:
    return bool(_is_bare_number(_bare(cell)))


def counts_rows(values: Array | None) -> bool:
    """Whether a column of numbers mostly goes up or down by one."""
    steps = np.diff([] if values is None else values[:2000])
    return bool(max((steps == 1).sum(), (steps == -1).sum()) > 0.7 * len(steps))


def number_formats(
    cells: pd.DataFrame, *, separator: str, given: str | None, earlier: Formats | None = None
) -> Formats:
    """The decimal mark and the unit of each column of text that holds numbers.

    A column's own cells decide. Where they all read both ways, as `1,234` does, an `earlier`
    file decides, or else the other columns.
    """
    texts = {name: sample_of(column) for name, column in cells.items() if is_text(column)}
    is_continental = separator == ";" or any(
        _CONTINENTAL.search(sample[0]) for sample in texts.values() if sample
    )
    found = {}
    for name, sample in texts.items():
        before = (earlier or {}).get(name, NumberFormat())
        unit = before.unit or _unit(sample)
        bare = [_bare(cell.removesuffix(unit)) for cell in sample]
        # A series that starts late may have one word in most of its cells.
        starts_late = share_of(list(set(bare)), _is_bare_number) > 0.8
        if share_of(bare, _is_bare_number) > 0.5 or starts_late or before.unit:
            mark = given or _only_mark(bare) or before.decimal or _likely_mark(sample, bare)
            found[name] = mark, unit, next((x for x in bare if re.search(r"\d[.,]\d", x)), None)
    evident = {mark for mark, _, _ in found.values() if mark}
    formats = {}
    for name, (mark, unit, marked) in found.items():
        mark = mark or (min(evident) if len(evident) == 1 else None)
        if marked and not mark and (is_continental or not (separator == "," or "." in marked)):
            raise UserError(
                f"In {name}, {marked} could hold a decimal mark or a thousands separator, and no "
                'other number says which. Set data.decimal to "." or to ",".'
            )
        formats[name] = NumberFormat(decimal=mark or (marked and "."), unit=unit)
    return formats


def _unit(sample: list[str]) -> str:
    """`kWh` where most cells are like `5 kWh`. Any other unit stays unreadable."""
    found = filter(None, map(_WITH_UNIT.fullmatch, sample))
    units = Counter(match[1] for match in found if not looks_like_number(match[0]))
    return next((unit for unit, count in units.items() if 2 * count > len(sample)), "")


def _only_mark(bare: list[str]) -> str | None:
    points, commas = (share_of(bare, pattern.fullmatch) for pattern in _PATTERNS.values())
    return None if points == commas else "." if points > commas else ","


def _likely_mark(sample: list[str], bare: list[str]) -> str | None:
    """In `$1,023`, and in 1,023 beside 987, the comma groups thousands."""
    if any(re.match(r"\W?(?:US|[CA]|HK|NZ)?[$£¥₹₩] ?-?\d+,\d", cell) for cell in sample):
        return "."
    if not any(re.fullmatch(r"-?\d{3}", cell) for cell in bare):
        return None
    return next((mark for mark, other in _OTHER_MARK.items() if other in "".join(bare)), None)


def holds_words(column: pd.Series, numbers: Formats) -> bool:
    """`10Y` may name a series and `9 AM` a time, as well as be a number with a unit."""
    form = numbers.get(str(column.name))
    return is_text(column) and (not form or bool(form.unit))


def read_numbers(column: pd.Series, form: NumberFormat | None) -> Array | None:
    """NaN where a cell is empty or unreadable, and None for a column of words or dates."""
    if pd.api.types.is_numeric_dtype(column):
        values = column.to_numpy("float64", na_value=np.nan, copy=True)
    elif not is_text(column):
        return None
    elif form:
        bare = column.str.strip().str.removesuffix(form.unit) if form.unit else column
        values = _parse(pa.array(bare), form.decimal or ".")
    elif mostly(column, lambda cell: cell.lower() in TRUTH, 0.9):
        values = column.str.strip().str.lower().map(TRUTH).to_numpy("float64", copy=True)
    else:
        return None
    values[np.isinf(values)] = np.nan
    return np.asarray(values)


def _parse(text: pa.Array, mark: str) -> Array:
    # A comma fails the cast, but a point that groups thousands would pass it.
    if mark == "." or not compute.any(compute.match_substring(text, ".")).as_py():
        plain = text if mark == "." else compute.replace_substring(text, mark, ".")
        if compute.any(is_empty := compute.equal(plain, "")).as_py():
            plain = compute.if_else(is_empty, None, plain)
        with suppress(pa.ArrowInvalid):
            _floats(plain[:1000])  # a failure is slow, so meet it early
            return _floats(plain)
    values = _parse_bare(text, mark)
    others = np.flatnonzero(np.isnan(values))
    dressed = compute.utf8_normalize(text.take(others), "NFKC")
    for pattern, replacement in _REWRITES:
        dressed = compute.replace_substring_regex(dressed, pattern, replacement)
    values[others] = _parse_bare(dressed, mark)
    is_below = compute.match_substring_regex(text.take(others), BELOW_A_BOUND)
    values[others[np.asarray(is_below)]] /= 2
    return values


def _parse_bare(text: pa.Array, mark: str) -> Array:
    fits = compute.match_substring_regex(text, f"^(?:{_PATTERNS[mark].pattern})$")
    digits = compute.replace_substring(compute.if_else(fits, text, None), _OTHER_MARK[mark], "")
    return _floats(digits if mark == "." else compute.replace_substring(digits, mark, "."))


def _floats(text: pa.Array) -> Array:
    # NumPy's own copy, so that Arrow can give its memory back.
    return np.array(text.cast(pa.float64()).to_numpy(zero_copy_only=False))
