"""The commands that convert a Keras model, and that check a page's numbers."""

from pathlib import Path
from typing import Annotated

import typer

from pastcast.api import conversion
from pastcast.cli.options import output_folder
from pastcast.terminal import suggest

app = typer.Typer()


@app.command(epilog="Example: pastcast convert model.keras --out web --onnx")
def convert(
    model: Annotated[Path, typer.Argument(help="A .keras or .h5 file. No code in it is run.")],
    out: Annotated[
        Path | None, typer.Option("--out", help="The output folder. Default: out/NAME-tfjs.")
    ] = None,
    onnx: Annotated[bool, typer.Option("--onnx", help="Write model.onnx too.")] = False,
    explicit_state: Annotated[
        bool,
        typer.Option("--explicit-state", help="In ONNX, take and return every recurrent state."),
    ] = False,
    steps: Annotated[
        int | None,
        typer.Option(min=1, help="The example's length, if the model leaves it open. Default: 96."),
    ] = None,
) -> None:
    """Write a Keras model as a TF.js model, with an example page."""
    folder = conversion.convert(
        model, out=out, onnx=onnx, explicit_state=explicit_state, steps=steps
    )
    print(folder)
    suggest("verify", folder)


@app.command(epilog="Example: pastcast verify out/prices")
def verify(
    folder: Annotated[
        Path | None,
        typer.Argument(
            metavar="[DIR]",
            help="An output folder, a site or a converted model. Default: out/stocks.",
        ),
    ] = None,
) -> None:
    """Run the models in Chromium and compare them with Python. Exits 1 on a mismatch."""
    result = conversion.verify(output_folder(folder))
    for name, gap in result.gaps.items():
        print(f"{name}: worst gap {gap:.1e}")
    for fault in result.faults:
        print(f"Mismatch: {fault}")
    if not result.ok:
        raise typer.Exit(1)
    print("The browser matches Python.")
