"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

SourceArgument = Annotated[
    str | None,
    Argument(help="A TOML file, a data file or folder, or a recipe. Default: stocks."),
]
FolderArgument = Annotated[
    Path | None, Argument(metavar="[DIR]", help="The output folder. Default: out/stocks.")
]
DataOption = Annotated[Path | None, Option("--data", help="The data file or folder.")]
OutOption = Annotated[Path | None, Option("--out", help="The output folder. Default: out/NAME.")]
SetOption = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a setting, such as train.epochs=1."),
]
JsonOption = Annotated[bool, Option("--json", help="Print JSON.")]
