"""A graph in the form of Keras 2, which is what TensorFlow.js reads."""

from typing import Any

from pastcast.arrays import Array
from pastcast.formats.network import Graph, Node, Value, is_stock

# Those in site/runtime/custom.ts.
CUSTOM = ("Attention", "Elementwise", "Mask", "Recurrent")
PREFIX = "Pastcast"
STOCK_RECURRENT_SETTINGS = """units activation recurrent_activation go_backwards return_sequences
    return_state stateful"""
INNER_NAME = "layer"


def topology(graph: Graph) -> dict[str, Any]:
    def reference(value: Value) -> list[Any]:
        return [value.node.name, 0, value.index]

    entries: list[dict[str, Any]] = [
        _layer(node, keep_batch=bool(graph.stateful_layers))
        | {
            "name": node.name,
            "inbound_nodes": [[[*reference(x), {}] for x in node.inputs]] if node.inputs else [],
        }
        for node in graph.nodes
    ]
    config = {
        "name": "model",
        "layers": entries,
        "input_layers": [reference(value) for value in graph.inputs],
        "output_layers": [reference(value) for value in graph.outputs.values()],
    }
    return {"class_name": "Model", "config": config}


def named_weights(graph: Graph) -> dict[str, Array]:
    """Under the names that TensorFlow.js gives them."""
    return {
        f"{node}/{name.replace('/', f'_{INNER_NAME}/')}": array
        for key, array in graph.weights.items()
        for node, name in [key.split("/", 1)]
    }


def custom_layers(graph: Graph) -> list[str]:
    """The classes that an unmodified TensorFlow.js lacks."""
    classes = {_class_and_config(node.kind, node.config)[0] for node in graph.nodes}
    return sorted(name for name in classes if name.startswith(PREFIX))


def _layer(node: Node, *, keep_batch: bool) -> dict[str, Any]:
    if node.kind == "InputLayer":
        shape = [node.config["batch"] if keep_batch else None, *node.shapes[0]]
        return _entry(node.name, node.kind, {"batch_input_shape": shape, "dtype": "float32"})
    if node.each_step:
        inner = _entry(INNER_NAME, node.kind, node.config)
        return _entry(node.name, "TimeDistributed", {"layer": inner})
    return _entry(node.name, node.kind, node.config)


def _entry(name: str, kind: str, config: dict[str, Any]) -> dict[str, Any]:
    class_name, config = _class_and_config(kind, config)
    return {"class_name": class_name, "config": {"name": name} | config}


def _class_and_config(kind: str, config: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    if kind == "Bidirectional":
        return kind, config | {"layer": _entry(INNER_NAME, "Recurrent", config["layer"])}
    if kind == "Recurrent" and is_stock(config):
        stock = {name: config[name] for name in STOCK_RECURRENT_SETTINGS.split()}
        # The default, an orthogonal matrix, takes seconds to make and is then overwritten.
        return config["cell"], stock | {"recurrent_initializer": "zeros"}
    return (PREFIX + kind if kind in CUSTOM else kind), config
