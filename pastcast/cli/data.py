"""The commands that get data, look into it, and start a config for it."""

import json
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from pastcast.api import data as api
from pastcast.cli.options import DataOption, JsonOption, SetOption
from pastcast.terminal import results, suggest

app = typer.Typer()
DATE = ["%Y-%m-%d"]


@app.command(epilog="Example: pastcast audit prices.csv --set data.timezone=Europe/Berlin")
def audit(
    path: Annotated[str, Argument(help="A data file or folder, a TOML file, or a recipe.")],
    as_json: JsonOption = False,
    data: DataOption = None,
    settings: SetOption = None,
) -> None:
    """Show what is in a data set, and what is suspect, before anything trains."""
    found = api.audit(path, data=data, settings=settings or [])
    if as_json:
        print(json.dumps(found.model_dump(mode="json"), indent=2))
    else:
        from pastcast.trainer.data.audit.printing import audit_text

        text = audit_text(found, width=min(results.width, 100))
        print(text.encode(results.encoding, "replace").decode(results.encoding))


@app.command(epilog="Example: pastcast init prices.csv, and then: pastcast build prices.toml")
def init(
    path: Annotated[Path, Argument(help="A data file or folder.")],
    out: Annotated[Path | None, Option(help="The config to write. Default: NAME.toml.")] = None,
    settings: SetOption = None,
) -> None:
    """Write a short, commented config from what a data set holds."""
    written = api.init(path, out=out, settings=settings or [])
    print(written)
    suggest("build", written)


@app.command(
    epilog="Examples: pastcast fetch GC=F --out gold.csv\n\n"
    "pastcast fetch BTC/USD --exchange bitfinex --step 1h --start 2024-01-01"
)
def fetch(
    symbol: Annotated[str, Argument(help="A Yahoo Finance symbol, or a pair on --exchange.")],
    exchange: Annotated[str | None, Option(help="A crypto exchange, by ccxt's name.")] = None,
    step: Annotated[str, Option(help="The length of a candle, such as 1m or 1h.")] = "1d",
    start: Annotated[datetime | None, Option(formats=DATE, help="The first day.")] = None,
    end: Annotated[datetime | None, Option(formats=DATE, help="The day after the last.")] = None,
    out: Annotated[Path | None, Option(help="The CSV file. Default: SYMBOL.csv.")] = None,
) -> None:
    """Download daily bars or crypto candles. Run it again to continue the file."""
    first, after_last = (moment.date() if moment else None for moment in (start, end))
    written = api.fetch(symbol, exchange=exchange, step=step, start=first, end=after_last, out=out)
    print(written)
    suggest("audit", written)
