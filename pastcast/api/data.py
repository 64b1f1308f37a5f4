"""Getting data, looking into it, and starting a config for it."""

import os
import re
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from pastcast.config import Data, Settings, load_source
from pastcast.errors import UserError, require_extra
from pastcast.formats.staging import locked, write_whole

if TYPE_CHECKING:
    from pastcast.formats.audit import Audit


def audit(source: "Data", *, data: "Data | None" = None, settings: Settings = ()) -> "Audit":
    """Reads a DataFrame, a data file, a folder, a config or a recipe, and says what is in the data.

    `settings` are `KEY=VALUE` strings, as for `--set`. The file may be too short to train on.
    """
    from pastcast.trainer.data.reading import read_table
    from pastcast.trainer.workflows.audit import audit

    loaded = load_source(source, data=data, settings=settings)
    return audit(
        read_table(loaded.config.data, frame=loaded.frame, guess_target=True), loaded.config
    )


def init(path: "Data", *, out: str | Path | None = None, settings: Settings = ()) -> Path:
    """Writes a commented config for a data file, a folder or a DataFrame, and returns its path.

    `out` is `NAME.toml` in the current folder by default. An existing file is never replaced.
    A DataFrame's config names no file: pass the data beside it.
    """
    from pastcast.trainer.data.reading import read_table
    from pastcast.trainer.workflows.starter import starter_config

    if isinstance(path, str | Path) and (
        not Path(path).exists() or Path(path).suffix.lower() == ".toml"
    ):
        raise UserError(f"{path} is not a data file or folder, which init needs.")
    source = load_source(data=path, settings=settings)
    out = Path(out or f"{source.name}.toml")
    if out.suffix.lower() != ".toml":
        raise UserError(f"A config's name ends in .toml, and {out} does not.")
    if out.exists():
        raise UserError(f"{out} exists already. Remove it, or choose another name with --out.")
    table = read_table(source.config.data, frame=source.frame, guess_target=True)
    file = source.config.data.path
    if file and file.drive == out.resolve().drive:
        file = Path(os.path.relpath(file, out.resolve().parent))
    text = starter_config(
        table, source.config, title=source.name, data_path=file.as_posix() if file else None
    )
    write_whole(out, text.encode())
    return out


def fetch(
    symbol: str,
    *,
    exchange: str | None = None,
    step: str = "1d",
    start: date | None = None,
    end: date | None = None,
    out: Path | None = None,
) -> Path:
    """Downloads bars into a CSV file, or continues that file, and returns its path.

    With `exchange` they are candles through ccxt, and otherwise daily bars from Yahoo Finance.
    `end` is exclusive. The unfinished last bar is left out.
    """
    if start and end and start >= end:
        raise UserError(f"--start ({start}) must come before --end ({end}), which is exclusive.")
    if not re.fullmatch(r'[^\s,"]+', symbol):
        raise UserError(f"Give one symbol, such as GC=F or BTC/USD, not {symbol!r}.")
    if not exchange and (step != "1d" or "/" in symbol):
        raise UserError(
            "Pairs, and steps other than 1d, come from a crypto exchange. "
            "Name one, as in --exchange bitfinex."
        )
    require_extra(*(("crypto", "ccxt") if exchange else ("yahoo", "yfinance")))
    out = Path(out or re.sub(r"\W+", "-", symbol).strip("-") + ".csv")
    with locked(out, beside=True):
        if exchange:
            from pastcast.trainer.data.fetch.candles import fetch_candles
            from pastcast.trainer.data.fetch.exchanges import open_exchange

            fetch_candles(open_exchange(exchange), symbol, step=step, start=start, end=end, out=out)
        else:
            from pastcast.trainer.data.fetch.yahoo import fetch_daily

            fetch_daily(symbol, start=start, end=end, out=out)
    return out
