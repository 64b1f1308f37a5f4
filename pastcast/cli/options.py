"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pastcast.config.loading import DEFAULT_RECIPE
from pastcast.errors import UserError

SourceArgument = Annotated[
    str | None,
    Argument(help="A TOML file, a data file or folder, or a recipe. Default: stocks."),
]
FolderArgument = Annotated[
    Path | None, Argument(metavar="[DIR]", help="The output folder. Default: the one in out/.")
]
DataOption = Annotated[Path | None, Option("--data", help="The data file or folder.")]
OutOption = Annotated[Path | None, Option("--out", help="The output folder. Default: out/NAME.")]
SetOption = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a setting, such as train.epochs=1."),
]
JsonOption = Annotated[bool, Option("--json", help="Print JSON.")]


def output_folder(given: Path | None) -> Path:
    """The folder given, or the only one in `out/`, or among several the default recipe's."""
    found = sorted({x.parent for name in ("run", "live") for x in Path("out").glob(f"*/{name}")})
    default = Path("out", DEFAULT_RECIPE)
    if given or not found or default in found:
        return given or default
    if len(found) > 1:
        raise UserError(f"Name the output folder: one of {', '.join(map(str, found))}.")
    return found[0]
