"""Crypto candles through ccxt, a page at a time.

ccxt's own `paginate` stops at ten calls, and moves an old start forward without a word.
"""

from collections.abc import Iterator
from datetime import UTC, date, datetime
from functools import partial
from pathlib import Path
from typing import Any

import ccxt
import pandas as pd

from pastcast.errors import UserError, did_you_mean
from pastcast.formats.staging import write_whole
from pastcast.terminal import log
from pastcast.trainer.data.fetch.exchanges import asked
from pastcast.trainer.data.fetch.store import prepare

HEADER = "time,open,high,low,close,volume,source"
USUAL_PAGE = 300
# Where a page is a window in time, an outage leaves a few of them empty.
MOST_EMPTY_PAGES = 10
DAY = 86_400_000
Candle = list[Any]  # milliseconds, open, high, low, close, volume


def fetch_candles(
    exchange: Any, symbol: str, *, step: str, start: date | None, end: date | None, out: Path
) -> None:
    """Appends each page as it comes, so that an interrupted download loses nothing."""
    source = f"{exchange.id} {symbol} {step}"
    if not exchange.has.get("fetchOHLCV") or step not in (exchange.timeframes or {}):
        steps = ", ".join(exchange.timeframes or ["none"])
        raise UserError(f"{exchange.id} has no candles of {step}. Its steps are: {steps}.")
    if step[-1] in "My":
        raise UserError("Months differ in length. Choose a --step of a week or less.")
    saved = prepare(out, header=HEADER, source=source)
    length = exchange.parse_timeframe(step) * 1000
    since = _milliseconds(start) if start else None
    # A candle that opened less than a step ago is unfinished.
    until = exchange.milliseconds() - length + 1
    until = min(until, _milliseconds(end)) if end else until
    try:
        asked(exchange.load_markets)
        if symbol not in exchange.markets:
            hint = did_you_mean(symbol.upper(), exchange.markets)
            raise UserError(f"{exchange.id} has no market {symbol}. {hint}")
        if saved and since is not None and since < _milliseconds(saved.first):
            earlier = _page(exchange, symbol, step, since)
            if earlier and earlier[0][0] < _milliseconds(saved.first):
                raise UserError(f"{out} starts later, at {saved.first}. Choose another --out.")
        if saved:
            since = _milliseconds(saved.last) + length
        if since is None:
            raise UserError("Say where to begin, as in --start 2024-01-01.")
        for page in _pages(exchange, symbol, step, since=since, until=until, resumes=bool(saved)):
            _append(out, page, source)
            log(f"Saved up to {_label(page[-1][0])}.")
    except ccxt.RestrictedLocation:
        raise UserError(
            f"{exchange.id} does not serve your country or region. Choose another --exchange."
        ) from None
    except ccxt.BaseError as error:
        raise UserError(
            f"{exchange.id} failed: {str(error)[:300]}\nRun the same command to go on from here."
        ) from None


def _page_size(exchange: Any, symbol: str) -> int:
    return int(exchange.feature_value(symbol, "fetchOHLCV", "limit") or USUAL_PAGE)


def _page(exchange: Any, symbol: str, step: str, since: int) -> list[Candle]:
    request = partial(exchange.fetch_ohlcv, symbol, step, since, _page_size(exchange, symbol))
    return list(asked(request))


def _pages(
    exchange: Any, symbol: str, step: str, *, since: int, until: int, resumes: bool
) -> Iterator[list[Candle]]:
    length = exchange.parse_timeframe(step) * 1000
    reach = _page_size(exchange, symbol) * length
    wanted, has_rows = since, resumes
    while since < until and since < wanted + MOST_EMPTY_PAGES * reach:
        reply = [candle for candle in _page(exchange, symbol, step, since) if candle[0] >= since]
        if page := [candle for candle in reply if candle[0] < until]:
            first = page[0][0]
            if first >= wanted + length:
                if has_rows:
                    _refuse_a_hole(exchange, symbol, step, last=wanted - length, following=first)
                elif first >= wanted + DAY:
                    _refuse_only_the_latest(exchange, symbol, step, reply)
                if first >= wanted + reach or not has_rows:
                    log(f"{exchange.id} has no candles from {_label(wanted)} to {_label(first)}.")
            yield page
            wanted, has_rows = page[-1][0] + length, True
        since = reply[-1][0] + length if reply else since + reach
    # The last few steps may have had no trades.
    if not has_rows or until - wanted > min(reach, USUAL_PAGE * length):
        kept = "What came before is saved. Set --end" if has_rows else "Check the pair and --start"
        raise UserError(
            f"{exchange.id} sent no {step} candles of {symbol} from {_label(wanted)} on. "
            f"{kept}, or try again later. Some exchanges keep only recent candles."
        )


def _refuse_a_hole(exchange: Any, symbol: str, step: str, *, last: int, following: int) -> None:
    """A gap is a pause in trading only if the exchange still sends the candle before it.

    Some, such as Kraken, send their latest candles whatever start they are asked for.
    """
    again = _page(exchange, symbol, step, last - exchange.parse_timeframe(step) * 1000)
    if not again or again[0][0] > last:
        raise UserError(
            f"{exchange.id} no longer sends {step} candles from before {_label(following)}. The "
            f"file ends at {_label(last)}, and going on would leave a hole in it. Choose another "
            "--out, and fetch more often or from another --exchange."
        )


def _refuse_only_the_latest(exchange: Any, symbol: str, step: str, reply: list[Candle]) -> None:
    """A late first page is the pair's listing, unless it is full and ends at the present."""
    is_full = len(reply) >= _page_size(exchange, symbol) - 1
    if is_full and exchange.milliseconds() - reply[-1][0] < 3000 * exchange.parse_timeframe(step):
        raise UserError(
            f"{exchange.id} sends only its latest {len(reply)} candles of {step}. Use --start "
            f"{_label(reply[0][0])[:10]}, a longer --step, or another --exchange."
        )


def _append(out: Path, page: list[Candle], source: str) -> None:
    rows = ([_label(candle[0]), *candle[1:6], source] for candle in page)
    text = "".join(",".join("" if c is None else str(c) for c in row) + "\n" for row in rows)
    if out.exists() and out.stat().st_size:
        with out.open("ab") as file:
            file.write(text.encode())
    else:
        write_whole(out, f"{HEADER}\n{text}".encode())


def _milliseconds(moment: date) -> int:
    """A date is midnight in UTC."""
    return int(pd.Timestamp(moment).timestamp() * 1000)


def _label(milliseconds: int) -> str:
    return datetime.fromtimestamp(milliseconds / 1000, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
