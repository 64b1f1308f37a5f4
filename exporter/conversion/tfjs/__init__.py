"""Writes a stored network in the layers format of TensorFlow.js."""

import hashlib
import json
from copy import deepcopy
from pathlib import Path

from pastcast.exporter.conversion.tfjs.native_masks import use_native_mask
from pastcast.exporter.conversion.tfjs.topology import custom_layers, named_weights, topology
from pastcast.formats.network import Graph

MODEL_FILE = "model.json"
# Static hosts take files of up to 25 MiB.
SHARD_BYTES = 16 * 2**20


def layers_model(graph: Graph) -> tuple[str, dict[str, bytes]]:
    """The text of model.json, and the weights' files, to which it refers by relative names."""
    use_native_mask(graph := deepcopy(graph))
    weights = named_weights(graph)
    packed = b"".join(array.tobytes() for array in weights.values())
    shards = {
        f"weights-{number}.bin": packed[start : start + SHARD_BYTES]
        for number, start in enumerate(range(0, len(packed), SHARD_BYTES), start=1)
    }
    specs = [
        {"name": name, "shape": array.shape, "dtype": "float32"}
        | ({"quantization": {"dtype": "float16"}} if array.itemsize == 2 else {})
        for name, array in weights.items()
    ]
    description = {
        "format": "layers-model",
        "generatedBy": "keras",
        "convertedBy": "pastcast",
        "modelTopology": topology(graph),
        "weightsManifest": [{"paths": list(shards), "weights": specs}] if shards else None,
        "userDefinedMetadata": {
            "customLayers": custom_layers(graph),
            "weightsSha256": hashlib.sha256(packed).hexdigest(),
        },
    }
    return json.dumps(description), shards


def write_tfjs(graph: Graph, folder: Path) -> None:
    description, shards = layers_model(graph)
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in (shards | {MODEL_FILE: description.encode()}).items():
        (folder / name).write_bytes(content)
