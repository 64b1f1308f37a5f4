"""The commands that fit many times, and never see the test period."""

import json
from typing import Annotated

import typer

from pastcast.api import studies
from pastcast.cli.options import DataOption, JsonOption, OutOption, SetOption, SourceArgument
from pastcast.errors import UserError

app = typer.Typer()

WorkersOption = Annotated[
    int | None, typer.Option(min=1, help="Fits at a time. Default: one a core, up to 4.")
]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run the fits on this Dask cluster.")
]
TryOption = Annotated[
    list[str] | None,
    typer.Option("--try", metavar="KEY=[VALUES]", help="A setting, and the values to try."),
]


@app.command(epilog="Example: pastcast backtest prices.csv --set backtest.folds=5")
def backtest(
    source: SourceArgument = None,
    data: DataOption = None,
    out: OutOption = None,
    settings: SetOption = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fit and score on rolling-origin folds, all before the test period."""
    from pastcast.reporting.studies import print_backtest

    record = studies.backtest(
        source, data=data, out=out, settings=settings or [], workers=workers, scheduler=scheduler
    )
    if as_json:
        print(json.dumps(record.results(), indent=2))
    else:
        print_backtest(record)


@app.command(epilog='Example: pastcast sweep prices.csv --try "models.lstm.l2=[0, 0.001, 0.01]"')
def sweep(
    source: SourceArgument = None,
    tried: TryOption = None,
    data: DataOption = None,
    out: OutOption = None,
    settings: SetOption = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Rank settings on validation data or on folds, and write the winner as a config."""
    from pastcast.reporting.studies import print_sweep

    settings = [*(settings or []), *map(_as_setting, tried or [])]
    record = studies.sweep(
        source, data=data, out=out, settings=settings, workers=workers, scheduler=scheduler
    )
    if as_json:
        print(json.dumps(record.results(), indent=2))
    else:
        print_sweep(record)


def _as_setting(tried: str) -> str:
    if "=" not in tried:
        raise UserError(f'--try takes KEY=[VALUES], such as "train.epochs=[5, 20]", not {tried!r}.')
    return f"sweep.values.{tried.strip()}"
