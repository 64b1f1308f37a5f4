"""The `pastcast` command. Each command is thin, and imports what it needs when it runs."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from pastcast.cli import conversion, data, forecasts, stages, studies
from pastcast.errors import UserError
from pastcast.terminal import log

app = typer.Typer(
    help="Train a forecaster, and publish a site that replays it beside the evidence.",
    epilog="Example: pastcast build prices.csv, and then: pastcast serve out/prices",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (forecasts, stages, data, studies, conversion):
    app.add_typer(module.app)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"pastcast {version('pastcast')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # Searching the libraries' objects for cycles, at the start and the end, took a fifth of a
    # short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="pastcast")
    except (UserError, OSError) as error:
        log(f"Error: {error}")
        sys.exit(2)
