"""Turns a saved Keras model into a folder: a TF.js model, and a page that runs and checks it."""

import hashlib
import json
import shutil
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from pastcast.conversion.graph import to_graph
from pastcast.conversion.keras_file import load_model
from pastcast.errors import UserError
from pastcast.exporter.browser_code import ASSETS, LICENCES, require_built
from pastcast.exporter.conversion.onnx_writer import write_onnx
from pastcast.exporter.conversion.probes import DEFAULT_STEPS, Arrays, keras_outputs, probe_inputs
from pastcast.exporter.conversion.tfjs import write_tfjs
from pastcast.exporter.conversion.verify import TOLERANCE
from pastcast.formats.staging import locked, staged
from pastcast.terminal import log


def convert_file(
    source: Path, folder: Path, *, onnx: bool, explicit_state: bool, steps: int | None
) -> None:
    if Path.cwd().is_relative_to(folder.resolve()):
        raise UserError(
            f"--out {folder} holds the current folder, and an output folder is replaced whole. "
            "Give it a folder of its own, such as --out web."
        )
    steps = steps or DEFAULT_STEPS
    with locked(folder, beside=True), staged(folder) as fresh:
        model = load_model(source)
        write_example(model, fresh, title=source.name, steps=steps)
        if onnx:
            gap = write_onnx(
                model, fresh / "model.onnx", explicit_state=explicit_state, steps=steps
            )
            log(f"ONNX Runtime matches Keras to {gap:.1e}.")


def write_example(model: Any, folder: Path, *, title: str, steps: int = DEFAULT_STEPS) -> None:
    """Writes the TF.js model, inputs with Keras's outputs for them, and the page."""
    graph = to_graph(model)
    require_built()
    inputs = probe_inputs(graph, steps=steps)
    # A second call shows whether state is carried.
    calls = keras_outputs(model, inputs, calls=2 if graph.stateful_layers else 1)
    example: dict[str, Any] = {
        "title": title,
        "tolerance": TOLERANCE,
        "inputs": _described((x.node.name for x in graph.inputs), inputs),
        "calls": [_described(graph.outputs, outputs) for outputs in calls],
    }
    write_tfjs(graph, folder)
    shutil.copytree(ASSETS / "example", folder, dirs_exist_ok=True)
    shutil.copy(ASSETS / LICENCES, folder)
    written = json.loads((folder / "model.json").read_bytes())["userDefinedMetadata"]
    # The page asks for its files by this, so that no cache gives it those of another model.
    digest = hashlib.sha256(json.dumps(example).encode())
    for path in sorted(folder.glob("*.js*")):
        digest.update(path.read_bytes())
    example |= {"version": digest.hexdigest()[:12], "weightsSha256": written["weightsSha256"]}
    (folder / "example.json").write_text(json.dumps(example), encoding="utf-8")
    source = files("pastcast.templates").joinpath("example.html").read_text(encoding="utf-8")
    page = jinja2.Template(source, autoescape=True).render(
        example, custom_layers=written["customLayers"], stateful=bool(graph.stateful_layers)
    )
    (folder / "index.html").write_text(page, encoding="utf-8")


def _described(names: Iterable[str], arrays: Arrays) -> list[dict[str, Any]]:
    return [
        {"name": name, "shape": list(array.shape), "values": array.astype(float).ravel().tolist()}
        for name, array in zip(names, arrays, strict=True)
    ]
