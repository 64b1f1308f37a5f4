"""Converting a Keras model for the browser, and checking the result in one."""

from pathlib import Path
from typing import TYPE_CHECKING

from pastcast.errors import UserError

if TYPE_CHECKING:
    from pastcast.exporter.conversion.verify import Verification


def convert(
    model: str | Path,
    *,
    out: str | Path | None = None,
    onnx: bool = False,
    explicit_state: bool = False,
    steps: int | None = None,
) -> Path:
    """Writes a .keras or .h5 model as a TF.js model with an example page, and gives the folder.

    Args:
        model: The saved model. No code in it is run.
        out: The folder to write. By default `out/NAME-tfjs`.
        onnx: Write `model.onnx` too, and check it in ONNX Runtime.
        explicit_state: In ONNX, make the state of every forward recurrent layer an input and an
            output. That of a stateful layer always is.
        steps: The length of the example's inputs, where the model leaves it open.

    Raises:
        UserError: If a layer cannot be converted. The message has its name and the reason.
    """
    if explicit_state and not onnx:
        raise UserError("--explicit-state shapes the ONNX model, so it needs --onnx.")
    from pastcast.exporter.conversion.convert import convert_file

    source = Path(model)
    folder = Path("out", f"{source.stem}-tfjs") if out is None else Path(out)
    convert_file(source, folder, onnx=onnx, explicit_state=explicit_state, steps=steps)
    return folder


def verify(folder: str | Path = "out/stocks") -> "Verification":
    """Runs every model of a site in Chromium, and compares it with Python's outputs.

    Args:
        folder: An output folder, its `site` folder, or a converted model's folder.

    Returns:
        The worst gap of each model, and any faults. `ok` is true if there are none.
    """
    from pastcast.exporter.conversion.verify import verify_folder

    return verify_folder(Path(folder))
