"""Hands a mask over to TensorFlow.js where its own rules give the same result as Keras."""

from itertools import pairwise

from pastcast.formats.network import Graph, Node, is_stock


def use_native_mask(graph: Graph) -> None:
    """Makes a chain stock that has Masking or a masking Embedding, then its one recurrent layer.

    It goes no further, because TensorFlow.js gives a mask to every layer that runs after it.
    """
    recurrent = [node for node in graph.nodes if node.kind in ("Recurrent", "Bidirectional")]
    if len(recurrent) != 1 or len(graph.outputs) != 1 or not _would_be_stock(recurrent[0]):
        return
    (layer,) = recurrent
    source, mask = (x.node for x in layer.inputs)
    rest = graph.nodes[graph.nodes.index(layer) :]
    is_chain = all([x.node for x in node.inputs] == [before] for before, node in pairwise(rest))
    if not (is_chain and mask.kind == "Mask" and _makes(source, mask)):
        return
    if source.kind == "Embedding":
        source.config["mask_zero"] = True
    else:
        source.kind, source.config = "Masking", mask.config
    source.inputs, layer.inputs = source.inputs[:1], layer.inputs[:1]
    layer.config["masked"] = False
    graph.prune()


def _would_be_stock(layer: Node) -> bool:
    config = layer.config
    if not config.get("masked") or len(layer.inputs) != 2:
        return False
    plain = not (config["zero_output_for_mask"] or config["stateful"] or config["return_state"])
    return plain and is_stock(config | {"masked": False})


def _makes(source: Node, mask: Node) -> bool:
    """Whether the two are what a Masking layer, or an Embedding with mask_zero, became."""
    (x,) = mask.inputs
    if source.kind == "Embedding" and not source.each_step:
        over_ids = x.node.kind == "Reshape" and x.node.inputs[0].key == source.inputs[0].key
        return over_ids and mask.config["mask_value"] == 0
    return source.kind == "Multiply" and [one.key for one in source.inputs] == [
        x.key,
        (mask.name, 0),
    ]
