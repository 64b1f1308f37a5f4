"""The pretrained network as it is shipped: its graph, its weights and a list of its layers."""

from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from pastcast.forecasting.network import Network
from pastcast.formats.manifest import LayerSummary
from pastcast.formats.network import Graph

FOLDER = Path(__file__).parent
_LAYERS = TypeAdapter(list[LayerSummary])


@cache
def shipped_network(folder: Path = FOLDER) -> Network:
    return Network(Graph.load(folder / "graph.json", weights=folder / "weights.npz"))


def shipped_layers() -> list[LayerSummary]:
    return _LAYERS.validate_json((FOLDER / "layers.json").read_bytes())


def ship(model: Any, folder: Path) -> None:
    """Writes a Keras model's files, with its weights in half precision."""
    from pastcast.conversion.graph import to_graph
    from pastcast.conversion.networks import summarise
    from pastcast.trainer.models.networks.fitting.precision import round_to_half

    round_to_half(model)
    folder.mkdir(parents=True, exist_ok=True)
    to_graph(model).save(folder / "graph.json", weights=folder / "weights.npz")
    (folder / "layers.json").write_bytes(_LAYERS.dump_json(summarise(model)))
