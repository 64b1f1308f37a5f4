"""Daily bars through yfinance."""

from datetime import date, timedelta
from pathlib import Path

import pandas as pd
import yfinance

from pastcast.errors import UserError
from pastcast.formats.staging import write_whole
from pastcast.terminal import log
from pastcast.trainer.data.fetch.retrying import patiently
from pastcast.trainer.data.fetch.store import prepare

COLUMNS = ["Open", "High", "Low", "Close", "Adj Close", "Volume"]
HEADER = ",".join(["Date", *COLUMNS, "Source"])


def fetch_daily(symbol: str, *, start: date | None, end: date | None, out: Path) -> None:
    """Extends `out`. Its old days come again, since a split or a dividend revises them all."""
    source = f"yahoo {symbol.upper()} 1d"
    if saved := prepare(out, header=HEADER, source=source):
        start = min(start or saved.first.date(), saved.first.date())
        end = end and max(end, saved.last.date() + timedelta(days=1))
    bars = _history(symbol, start, end)
    if not bars.empty:
        today = pd.Timestamp.now(bars.index.tz).date()
        bars = bars[bars.index.date < today].dropna(subset="Close")  # today's is unfinished
    if bars.empty:
        raise UserError(f"Yahoo sent no finished bars of {symbol}. Check the symbol and the dates.")
    days = bars.index.date
    if saved and (days[0] > saved.first.date() or days[-1] < saved.last.date()):
        raise UserError(
            f"Yahoo sent {days[0]} to {days[-1]}, which is less than {out} holds, so the file is "
            "unchanged. Try again later, or choose another --out."
        )
    table = bars[COLUMNS].assign(Source=source).set_axis(pd.Index(days, name="Date"))
    write_whole(out, table.to_csv(lineterminator="\n").encode())
    log("Yahoo's data is for personal use. Check its terms before you publish a site made from it.")


def _history(symbol: str, start: date | None, end: date | None) -> pd.DataFrame:
    if not hasattr(yfinance, "config") or not hasattr(yfinance.config, "debug"):
        raise UserError(
            "This needs yfinance 1.0 or later. Upgrade it: python -m pip install --upgrade yfinance"
        )
    failures = yfinance.exceptions

    def request() -> pd.DataFrame:
        # Making a Ticker of an ISIN is a request too.
        return yfinance.Ticker(symbol).history(
            period=None if start else "max",
            start=start and start.isoformat(),
            end=end and end.isoformat(),
            auto_adjust=False,
        )

    # By default yfinance logs a failure, and returns an empty table.
    hidden = yfinance.config.debug.hide_exceptions
    yfinance.config.debug.hide_exceptions = False
    try:
        return patiently(request, may_pass=failures.YFRateLimitError)
    except (failures.YFException, OSError, KeyError, TypeError, ValueError) as error:
        raise UserError(
            f"Yahoo sent no bars of {symbol}: {str(error)[:300]}\n"
            "Check the symbol, the dates and the connection, or try again later."
        ) from None
    finally:
        yfinance.config.debug.hide_exceptions = hidden
