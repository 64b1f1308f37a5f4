"""Saved forecasters, in the form that JavaScript runs."""

from collections.abc import Container
from pathlib import Path

from pastcast.config.data import DataConfig
from pastcast.exporter.bundle.packing import pack
from pastcast.exporter.bundle.records import PortableForecaster
from pastcast.exporter.conversion.tfjs import MODEL_FILE, write_tfjs
from pastcast.forecasting.forecaster import Forecaster, Model
from pastcast.forecasting.models.smoothing import Smoothing
from pastcast.forecasting.models.trees import Trees
from pastcast.forecasting.public_holidays import holidays_of
from pastcast.formats.features import BySeries, Constant, Operation, needed
from pastcast.formats.forecaster import Description, Input, Layout


def runs_in_javascript(forecaster: Forecaster) -> bool:
    return not any(isinstance(part.model, Trees) for part in forecaster.parts)


def runnable(forecaster: Forecaster) -> Description:
    """Its description. Settings by series become inputs, and so travel as by-series values do."""
    description, model = forecaster.description, forecaster.model
    if not isinstance(model, Smoothing):
        return description
    by_setting = model.settings.reshape(len(model.settings), -1).T.tolist()
    nodes = {
        f"{model.state_key}-{number}": BySeries(
            values=dict(zip(model.series, values, strict=True)), default=usual
        )
        for number, (*values, usual) in enumerate(by_setting)
    }
    past = [*description.inputs.past, *(Input(name=x, node=x, group="") for x in nodes)]
    inputs = description.inputs.model_copy(update={"past": past})
    return forecaster.described(graph=description.graph | nodes, inputs=inputs).description


def write_networks(forecaster: Forecaster, folder: Path, *, under: str) -> dict[str, str]:
    """As TensorFlow.js layers models. Gives the path of each part within the folder."""
    places = {x: under if x == "model" else f"{under}/{x}" for x in forecaster.model.networks}
    for part, place in places.items():
        write_tfjs(forecaster.model.networks[part].graph, folder / place)
    return {part: f"{place}/{MODEL_FILE}" for part, place in places.items()}


def portable(
    model: Model, description: Description, *, networks: dict[str, str], years: range
) -> PortableForecaster:
    """With the closed days and the holidays of these years."""
    arrays, record = model.arrays, model.record
    if isinstance(model, Smoothing):
        arrays, record = {"offsets": model.offsets}, record.model_copy(update={"series": []})
    holidays = {
        f"{place}/{name}" if name else place: days
        for place in description.places
        for name, days in holidays_of(place, years).items()
    }
    return PortableForecaster(
        description=description,
        model=record,
        arrays=pack({name: values.ravel() for name, values in arrays.items()}),
        state_key=model.state_key,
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
            "file": None,
            "known": [name for name in layout.known if name in read],
            "static": [name for name in layout.static if name in read],
            "categories": {name: x for name, x in layout.categories.items() if name in read},
        }
    )
