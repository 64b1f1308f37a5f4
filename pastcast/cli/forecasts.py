"""The commands that print a forecast."""

from pathlib import Path
from typing import Annotated

import typer

from pastcast.api import forecasts
from pastcast.cli.options import FolderArgument, JsonOption, SetOption, output_folder
from pastcast.terminal import log

app = typer.Typer()

PlotOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Draw it too, as a .png, .svg or .pdf.")
]
TotalsOption = Annotated[bool, typer.Option("--totals", help="Give the total over the horizon.")]


@app.command(epilog="Example: pastcast forecast sales.csv --horizon 12 --plot sales.png")
def forecast(
    source: Annotated[str, typer.Argument(help="A data file or folder, a TOML file or a recipe.")],
    horizon: Annotated[
        int | None, typer.Option(help="The steps ahead. Default: the plan's, or one season.")
    ] = None,
    settings: SetOption = None,
    plot: PlotOption = None,
    totals: TotalsOption = False,
    as_json: JsonOption = False,
) -> None:
    """Forecast past the end of a file at once, with the pretrained network."""
    prediction = forecasts.forecast(source, horizon=horizon, settings=settings or [])
    _show(prediction, plot=plot, totals=totals, as_json=as_json)


@app.command(epilog="Example: pastcast predict out/prices --data newer.csv > forecast.csv")
def predict(
    data: Annotated[Path, typer.Option(help="A file like the one that the run was trained on.")],
    folder: FolderArgument = None,
    model: Annotated[
        str | None, typer.Option(help="Any model of the run. Default: the headline.")
    ] = None,
    plot: PlotOption = None,
    totals: TotalsOption = False,
    as_json: JsonOption = False,
) -> None:
    """Forecast past the end of a file with a stored run."""
    prediction = forecasts.load(output_folder(folder), model=model).forecast(data)
    _show(prediction, plot=plot, totals=totals, as_json=as_json)


def _show(
    prediction: forecasts.Prediction, *, plot: Path | None, totals: bool, as_json: bool
) -> None:
    from pastcast.reporting.forecast import log_skipped, print_forecast

    [part] = prediction.parts
    for finding in part.findings:
        log(finding)
    log_skipped(part.ahead.skipped)
    if plot:
        prediction.plot(plot)
    print_forecast(part.ahead.totals() if totals else part.ahead.steps(), as_json=as_json)
