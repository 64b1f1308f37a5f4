"""The commands that make a run and its site, and that use them."""

import json
import threading
from pathlib import Path
from typing import Annotated

import typer

from pastcast.api import stages
from pastcast.api.runs import open_manifest, open_run, record_summary
from pastcast.cli.options import (
    DataOption,
    FolderArgument,
    JsonOption,
    OutOption,
    SetOption,
    SourceArgument,
    output_folder,
)
from pastcast.errors import UserError
from pastcast.terminal import log, suggest

app = typer.Typer()


@app.command(epilog="Example: pastcast build prices.csv --set forecast.horizon=5")
def build(
    source: SourceArgument = None,
    data: DataOption = None,
    out: OutOption = None,
    settings: SetOption = None,
) -> None:
    """Train, export and build the site."""
    folder = stages.build(source, data=data, out=out, settings=settings or [])
    _print_summary(folder)
    suggest("serve", folder)


@app.command(epilog="Example: pastcast train gold --data gold.csv")
def train(
    source: SourceArgument = None,
    data: DataOption = None,
    out: OutOption = None,
    settings: SetOption = None,
) -> None:
    """Fit and score every model, and write DIR/run."""
    folder = stages.train(source, data=data, out=out, settings=settings or [])
    _print_summary(folder)
    suggest("export", folder)


@app.command(epilog="Example: pastcast export out/prices --onnx")
def export(
    folder: FolderArgument = None,
    onnx: Annotated[bool, typer.Option("--onnx", help="Write ONNX models too.")] = False,
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The model in bundle/forecaster. Default: the headline."),
    ] = None,
) -> None:
    """Turn DIR/run into TF.js models and replay data, in DIR/bundle."""
    print(stages.export(output_folder(folder), onnx=onnx, model=model))
    suggest("site", output_folder(folder))


@app.command(epilog="Example: pastcast site out/prices")
def site(folder: FolderArgument = None) -> None:
    """Turn DIR/bundle into a static site, in DIR/site."""
    print(stages.site(output_folder(folder)))
    suggest("serve", output_folder(folder))


@app.command(epilog="Example: pastcast serve out/prices --port 8080")
def serve(
    folder: FolderArgument = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
) -> None:
    """Serve a built site, or a converted model, to this computer alone."""
    from pastcast.exporter.serving import serving

    folder = output_folder(folder)
    pages = [path for path in (folder / "site", folder) if (path / "index.html").is_file()]
    if not pages:
        raise UserError(f"There is no site in {folder}. Build it: pastcast site, or make site.")
    with serving(pages[0], port=port) as address:
        print(address, flush=True)
        log("Press Ctrl-C to stop.")
        threading.Event().wait()


@app.command(epilog="Example: pastcast report out/prices --json")
def report(folder: FolderArgument = None, as_json: JsonOption = False) -> None:
    """Print a run's verdict, scores and diagnosis."""
    from pastcast.reporting import run as reporting
    from pastcast.reporting import studies as study_reporting
    from pastcast.reporting.record import print_record

    if as_json:
        print(json.dumps(stages.report(output_folder(folder)), indent=2))
    else:
        manifest = open_manifest(output_folder(folder))
        reporting.print_summary(manifest)
        reporting.print_details(manifest)
        study_reporting.print_diagnosis(manifest)
        print_record(record_summary(output_folder(folder), manifest))


@app.command(epilog="Example: pastcast update out/sales --data sales.csv")
def update(
    folder: FolderArgument = None,
    data: Annotated[
        Path | None, typer.Option(help="The whole newer file, or only its new rows.")
    ] = None,
    rival: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=FILE", help="Record someone's forecast ahead, to score it."),
    ] = None,
    refit: Annotated[bool, typer.Option("--refit", help="Train further first.")] = False,
    append: Annotated[
        bool, typer.Option("--append", help="In doubt, add its orders to the stored ones.")
    ] = False,
    revise: Annotated[
        bool,
        typer.Option("--revise", help="In doubt, let it replace stored rows, whatever it holds."),
    ] = False,
    as_json: JsonOption = False,
    fail_on_alert: Annotated[
        bool,
        typer.Option("--fail-on-alert", help="Exit 3, when all is done, if a series has an alert."),
    ] = False,
) -> None:
    """Score earlier forecasts, issue the next one, and rebuild the site."""
    from pastcast.reporting.record import print_record

    folder = output_folder(folder)
    added = stages.bring_in(
        folder, data, _by_name(rival or []), refit=refit, append=append, revise=revise
    )
    record = record_summary(folder, open_manifest(folder))
    if as_json:
        summary = record.model_dump(mode="json")
        print(
            json.dumps({"added": added, "alerts": summary["alerts"], "record": summary}, indent=2)
        )
    else:
        print_record(record)
    if fail_on_alert and record.alerts:
        raise typer.Exit(3)


def _by_name(rivals: list[str]) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for given in rivals:
        name, _, file = given.partition("=")
        if not file or name in files:
            raise UserError(f"--rival {given} needs a name of its own, as in planner=forecast.csv.")
        files[name] = Path(file).expanduser()  # a shell leaves a ~ after the = as it is
    return files


def _print_summary(folder: Path) -> None:
    from pastcast.reporting.run import print_summary

    print_summary(open_run(folder).manifest)
