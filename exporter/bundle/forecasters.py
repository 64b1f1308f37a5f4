"""Saved forecasters, in the form that JavaScript runs."""

import hashlib
import json
import tempfile
import warnings
from collections.abc import Callable, Container, Iterable, Mapping
from datetime import date
from pathlib import Path

from pastcast.config.data import DataConfig
from pastcast.exporter.bundle.packing import pack
from pastcast.exporter.bundle.records import PortableForecaster
from pastcast.forecasting.public_holidays import holiday_dates
from pastcast.formats import forecaster as saved
from pastcast.formats.features import BySeries, Constant, Holiday, Operation, needed
from pastcast.formats.forecaster import Description, ForecasterFolder, Input, Layout

Forecasters = Mapping[str, ForecasterFolder]  # by name, with the members of each blend
MODEL_FILE = "model.json"


def with_members(names: Iterable[str], folders: Callable[[str], ForecasterFolder]) -> Forecasters:
    found: dict[str, ForecasterFolder] = {}
    for name in names:
        found[name] = folders(name)
        if isinstance(model := found[name].record.model, saved.BlendRecord):
            found |= with_members(model.weights, folders)
    return found


def runs_in_javascript(name: str, folders: Callable[[str], ForecasterFolder]) -> bool:
    return folders(name).folder.is_dir() and not any(
        isinstance(part.record.model, saved.TreesRecord)
        for part in with_members([name], folders).values()
    )


def state_key(folder: ForecasterFolder) -> str:
    """Empty for a model with no memory of its own."""
    model = folder.record.model
    if isinstance(model, saved.SmoothingRecord):  # as `Smoothing.state_key`
        digest = hashlib.sha256(folder.arrays()["settings"].tobytes()).hexdigest()
        return f"smoothing-{model.season}-{digest[:10]}"
    return model.state_key if isinstance(model, saved.WindowNetworkRecord) else ""


def runnable(folder: ForecasterFolder) -> Description:
    """Its description. Settings by series become inputs, and so travel as by-series values do."""
    description, model = folder.record.description, folder.record.model
    if not isinstance(model, saved.SmoothingRecord):
        return description
    settings, key = folder.arrays()["settings"], state_key(folder)
    nodes = {
        f"{key}-{number}": BySeries(
            values=dict(zip(model.series, values, strict=True)), default=usual
        )
        for number, (*values, usual) in enumerate(settings.reshape(len(settings), -1).T.tolist())
    }
    past = [*description.inputs.past, *(Input(name=x, node=x, group="") for x in nodes)]
    inputs = description.inputs.model_copy(update={"past": past})
    fields = {name: getattr(description, name) for name in Description.model_fields}
    return Description(**fields | {"graph": description.graph | nodes, "inputs": inputs})


def network_parts(folder: ForecasterFolder) -> list[str]:
    """The Keras models of a forecaster."""
    model, inputs = folder.record.model, folder.record.description.inputs
    if isinstance(model, saved.WindowNetworkRecord):
        return ["model", "covariates"] if inputs.steps else ["model"]
    return ["model"] if isinstance(model, saved.StepNetworkRecord) else []


class Networks:
    """Writes each Keras model into a bundle once, as a TensorFlow.js layers model."""

    def __init__(self, bundle: Path) -> None:
        self.bundle = bundle
        self._written: dict[Path, str] = {}

    def write(self, folder: ForecasterFolder, *, under: str) -> dict[str, str]:
        """By part, its path within the bundle, which is the earlier one if it is there already."""
        paths = {}
        for part in network_parts(folder):
            if (source := folder.keras_path(part)) not in self._written:
                # Imported here, so that a site is built without Keras.
                from pastcast.exporter.conversion.tfjs import write_tfjs

                place = under if part == "model" else f"{under}/{part}"
                write_tfjs(folder.keras_model(part), self.bundle / place)
                self._written[source] = f"{place}/{MODEL_FILE}"
            paths[part] = self._written[source]
        return paths

    def read(self, folder: ForecasterFolder) -> dict[str, tuple[str, bytes]]:
        """By part, its model.json and its weights. Nothing is added to the bundle."""
        with tempfile.TemporaryDirectory() as scratch:
            is_written = folder.keras_path() in self._written
            networks = self if is_written else Networks(Path(scratch))
            found = {}
            for part, path in networks.write(folder, under="network").items():
                text = (networks.bundle / path).read_text(encoding="utf-8")
                [group] = json.loads(text)["weightsManifest"]
                shards = [(networks.bundle / path).with_name(name) for name in group["paths"]]
                found[part] = text, b"".join(shard.read_bytes() for shard in shards)
        return found


def portable(
    folder: ForecasterFolder, description: Description, *, networks: dict[str, str], years: range
) -> PortableForecaster:
    """With the closed days and the holidays of these years."""
    model, epoch = folder.record.model, date(1970, 1, 1)
    arrays = folder.arrays() if isinstance(model, saved.LinearRecord) else {}
    if isinstance(model, saved.SmoothingRecord):
        arrays, model = (
            {"offsets": folder.arrays()["offsets"]},
            model.model_copy(update={"series": []}),
        )
    places = sorted({op.place for op in description.graph.values() if isinstance(op, Holiday)})
    with warnings.catch_warnings(action="ignore"):  # lunar calendars warn of years that they lack
        holidays = {x: [(day - epoch).days for day in holiday_dates(x, years)] for x in places}
    return PortableForecaster(
        description=description,
        model=model,
        arrays=pack({name: values.ravel() for name, values in arrays.items()}),
        state_key=state_key(folder),
        networks=networks,
        closed_days=description.layout.clock.closed_days(years[0], years[-1]),
        holidays=holidays,
    )


def for_stored_rows(description: Description, *, given: Container[str]) -> Description:
    """Without what reads a file, and without the nodes whose values come with each series."""
    graph: dict[str, Operation] = {
        node: Constant(value=None) if node in given or isinstance(op, BySeries) else op
        for node, op in needed(description.graph, description.outputs, given=given).items()
    }
    layout = without_unread(description.layout, description.columns(given=given))
    categories = {name: x for name, x in layout.categories.items() if name in layout.known}
    layout = layout.model_copy(update={"reading": DataConfig(), "categories": categories})
    return description.model_copy(update={"graph": graph, "layout": layout, "learnt_until": {}})


def without_unread(layout: Layout, read: Container[str]) -> Layout:
    return layout.model_copy(
        update={
            "known": [name for name in layout.known if name in read],
            "static": [name for name in layout.static if name in read],
            "categories": {name: x for name, x in layout.categories.items() if name in read},
        }
    )
