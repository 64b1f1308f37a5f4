"""The commands that print a forecast."""

from pathlib import Path
from typing import Annotated

import typer

from pastcast.api import forecasts
from pastcast.cli.options import FolderArgument, JsonOption, SetOption, output_folder
from pastcast.forecasting.question import Question
from pastcast.terminal import log

app = typer.Typer()

PlotOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Draw it too, as a .png, .svg or .pdf.")
]
TotalsOption = Annotated[bool, typer.Option("--totals", help="Give the total over the horizon.")]
PeriodOption = Annotated[
    str | None,
    typer.Option(metavar="1w|1mo|STEPS", help="Give totals by period. Also 1d, 3mo and 1y."),
]
ByOption = Annotated[
    list[str] | None, typer.Option(metavar="COLUMN", help="Add up the series that agree in it.")
]
OverallOption = Annotated[bool, typer.Option("--overall", help="Add up all series.")]
QuantileOption = Annotated[
    list[float] | None, typer.Option(metavar="Q", help="Add a quantile, from 0.01 to 0.99.")
]
AboveOption = Annotated[
    float | None, typer.Option(metavar="X", help="Add the chance of more than this.")
]
ExplainOption = Annotated[
    bool, typer.Option("--explain", help="Add signed parts that add up to each forecast.")
]


@app.command(epilog="Example: pastcast forecast sales.csv --horizon 12 --plot sales.png")
def forecast(
    source: Annotated[str, typer.Argument(help="A data file or folder, a TOML file or a recipe.")],
    horizon: Annotated[
        int | None, typer.Option(help="The steps ahead. Default: the plan's, or one season.")
    ] = None,
    settings: SetOption = None,
    plot: PlotOption = None,
    totals: TotalsOption = False,
    period: PeriodOption = None,
    by: ByOption = None,
    overall: OverallOption = False,
    quantile: QuantileOption = None,
    above: AboveOption = None,
    explain: ExplainOption = False,
    as_json: JsonOption = False,
) -> None:
    """Forecast past the end of a file at once, with the pretrained network."""
    question = Question(totals, period, by or (), overall, quantile or (), above, explain)
    prediction = forecasts.forecast(source, horizon=horizon, settings=settings or [])
    _show(prediction, question, plot=plot, as_json=as_json)


@app.command(epilog="Example: pastcast predict out/prices --data newer.csv > forecast.csv")
def predict(
    data: Annotated[Path, typer.Option(help="A file like the one that the run was trained on.")],
    folder: FolderArgument = None,
    model: Annotated[
        str | None, typer.Option(help="Any model of the run. Default: the headline.")
    ] = None,
    plot: PlotOption = None,
    totals: TotalsOption = False,
    period: PeriodOption = None,
    by: ByOption = None,
    overall: OverallOption = False,
    quantile: QuantileOption = None,
    above: AboveOption = None,
    explain: ExplainOption = False,
    as_json: JsonOption = False,
) -> None:
    """Forecast past the end of a file with a stored run."""
    question = Question(totals, period, by or (), overall, quantile or (), above, explain)
    prediction = forecasts.load(output_folder(folder), model=model).forecast(data)
    _show(prediction, question, plot=plot, as_json=as_json)


def _show(
    prediction: forecasts.Prediction, question: Question, *, plot: Path | None, as_json: bool
) -> None:
    from pastcast.reporting.forecast import log_skipped, print_forecast

    [part] = prediction.parts
    for finding in part.findings:
        log(finding)
    log_skipped(part.ahead.skipped)
    if plot:
        prediction.plot(plot)
    table = prediction.answer(question, as_text=True)
    for note in table.attrs.get("notes", ()):
        log(note)
    print_forecast(table, question, as_json=as_json)
