"""Assembles the ONNX model, with its inputs, outputs and state."""

from pastcast.forecasting.onnx import messages
from pastcast.forecasting.onnx.builder import Builder
from pastcast.forecasting.onnx.layers import emit
from pastcast.forecasting.onnx.recurrent import state_names
from pastcast.formats.network import ROW_WISE, Graph, Node, Shape, Value

WITHIN_A_STEP = ROW_WISE | {"BatchNormalization", "Elementwise", "Embedding", "LayerNormalization"}


def exposed_layers(graph: Graph, *, explicit_state: bool) -> list[Node]:
    """The recurrent nodes whose state is an input and an output."""

    def can_resume(node: Node) -> bool:
        starts_itself = len(node.inputs) == 1 + node.config["masked"]
        return starts_itself and not node.config["go_backwards"] and not node.each_step

    return [
        node
        for node in graph.nodes
        if node.kind == "Recurrent"
        and (node.config["stateful"] or (explicit_state and can_resume(node)))
    ]


def values_over_time(graph: Graph, exposed: list[Node]) -> set[tuple[str, int]]:
    """The values that have the input's time axis. Empty, if it cannot be run step by step."""
    if not exposed or len(graph.inputs) > 1:
        return set()
    timed = {graph.inputs[0].key}
    for node in graph.nodes:
        if not any(x.key in timed for x in node.inputs):
            continue
        resumes = node in exposed and not node.config["go_backwards"] and not node.shapes[1:]
        if node.inputs[1:] or not (resumes or node.kind in WITHIN_A_STEP or node.each_step):
            return set()
        if not resumes or node.config["return_sequences"]:
            timed.add((node.name, 0))
    return timed


def build_model(graph: Graph, exposed: list[Node]) -> bytes:
    """States follow the model's own inputs, and in the same order its own outputs."""
    onnx = Builder()
    timed = values_over_time(graph, exposed)

    def shape_of(value: Value) -> Shape:
        return (None, *value.shape[1:]) if value.key in timed else value.shape

    inputs = [_port(x.node.name, shape_of(x), x.node.config["dtype"]) for x in graph.inputs]
    outputs = [_port(name, shape_of(y)) for name, y in graph.outputs.items()]
    names = {
        x.key: onnx.op("Cast", x.node.name, to=messages.TYPES["float32"]) for x in graph.inputs
    }
    for node in (node for node in graph.nodes if node.inputs):
        x, *others = (names[value.key] for value in node.inputs)
        parts = state_names(node.config) if node in exposed else ""
        states = [f"{node.name}.{part}" for part in parts]
        results = emit(onnx, node, [x, *states, *others])
        names |= {(node.name, index): name for index, name in enumerate(results)}
        for state, final in zip(states, results[1:], strict=False):
            onnx.rename(final, f"{state}.next")
            inputs.append(_port(state, (node.config["units"],)))
            outputs.append(_port(f"{state}.next", (node.config["units"],)))
    for name, y in graph.outputs.items():
        onnx.rename(names[y.key], name)
    return messages.model(
        messages.graph(
            "model", onnx.nodes, inputs=inputs, outputs=outputs, constants=onnx.constants
        )
    )


def _port(name: str, shape: Shape, dtype: str = "float32") -> bytes:
    return messages.port(name, ["batch", *shape], dtype)
