"""Loads a saved Keras model without running any code from it.

Keras builds whatever classes a file names. So the file's description of the model is screened
first, and Keras is given a copy that holds only what passed.
"""

import json
import shutil
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import h5py
import keras

from pastcast.conversion.graph.masks import OPERATIONS
from pastcast.conversion.graph.registry import RULES, TRAINING_SUFFIXES
from pastcast.conversion.graph.walk import refusal
from pastcast.conversion.keras_internals import load_keras, nested_layers, numpy_operations
from pastcast.errors import UserError

CLASSES = {"InputLayer", "Model", *OPERATIONS, *(kind.__name__ for kind in RULES)}
DATA = {
    *("__keras_tensor__", "__tensor__", "__numpy__", "__tuple__", "__slice__", "__ellipsis__"),
    *("TensorShape", "DTypePolicy", "FloatDTypePolicy", "Policy"),
}
MASK_CARRIERS = (keras.layers.RNN, keras.layers.Bidirectional, keras.layers.TimeDistributed)
# In an .h5 file, Keras takes an operation for the layer of its name, or else cannot find it.
OPERATION = "Operation"
OPERATION_CLASSES = {
    kind.__name__ + OPERATION: kind
    for kind in (*RULES, *(getattr(numpy_operations, name) for name in OPERATIONS))
    if not issubclass(kind, keras.Layer)
}
# Functions of TensorFlow and keras.ops that compute the activation of the same name.
SAME_ACTIVATIONS = (
    "elu leaky_relu relu relu6 selu sigmoid silu softmax softplus softsign swish tanh"
)
SAVE_IT = "Save the whole model with model.save('model.keras')."


def load_model(path: Path) -> keras.Model:
    if not path.is_file():
        raise UserError(f"{path} is not a file. Give a .keras or .h5 file. {SAVE_IT}")
    with tempfile.TemporaryDirectory() as folder:
        try:
            # By content, since Keras 2 wrote HDF5 under any name.
            if h5py.is_hdf5(path):
                return _load_hdf5(path, Path(folder, "model.h5"))
            if zipfile.is_zipfile(path):
                return _load_archive(path, Path(folder, "model.keras"))
        except UserError:
            raise
        except Exception as error:  # A damaged file can fail anywhere in Keras, h5py or zipfile.
            raise UserError(f"Keras cannot load {path}: {_cause(error)}\n{SAVE_IT}") from error
    raise UserError(f"{path} is not a .keras or .h5 model, or it is cut short. {SAVE_IT}")


def _cause(error: Exception) -> str:
    return str(error).strip().split("Exception encountered:")[-1].strip()[:400]


def _load_archive(path: Path, copy: Path) -> keras.Model:
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(copy, "w") as target:
        if _major(json.loads(source.read("metadata.json"))["keras_version"]) < 3:
            raise UserError(
                f"{path} is in the .keras format of Keras 2, which Keras 3 cannot read. "
                "In Keras 2, save it with model.save('model.h5')."
            )
        description = _screened(json.loads(source.read("config.json")))
        target.writestr("config.json", json.dumps(description))
        for name in ("metadata.json", "model.weights.h5"):
            target.writestr(name, source.read(name))
    return load_keras(copy)


def _load_hdf5(path: Path, copy: Path) -> keras.Model:
    shutil.copyfile(path, copy)
    with h5py.File(copy, "r+") as file:
        if "model_config" not in file.attrs:
            raise UserError(f"{path} holds only weights. {SAVE_IT}")
        version = _major(file.attrs["keras_version"])
        description = _screened(json.loads(file.attrs["model_config"]), hdf5_version=version)
        file.attrs["model_config"] = json.dumps(description)
    if version >= 3:
        return load_keras(copy, custom_objects=OPERATION_CLASSES)
    try:
        # Its old settings are refused, and outside training it is any other dropout.
        model = load_keras(copy, custom_objects={"SpatialDropout1D": keras.layers.Dropout})
    except Exception as error:
        raise UserError(
            f"{path} is from Keras 2, and Keras 3 cannot read it: {_cause(error)}\n"
            "Build the same model in Keras 3, give this file to its load_weights, "
            "and save it with model.save('model.keras')."
        ) from error
    _mask_as_keras_2(model)
    return model


def _major(version: str | bytes) -> int:
    return int(version[:1])


def _mask_as_keras_2(model: keras.Model) -> None:
    """Keras 3 may drop a mask where Keras 2 handed it on, and so change a stack's numbers."""
    layers = nested_layers(model)
    if not any(hasattr(layer, "mask_value") or getattr(layer, "mask_zero", 0) for layer in layers):
        return
    for layer in layers:
        if isinstance(layer, keras.layers.Multiply):
            raise refusal(layer.name, "Multiply", "Keras 3 multiplies masked steps unlike Keras 2")
        if isinstance(layer, MASK_CARRIERS):
            layer.supports_masking = True


def _screened(part: Any, *, hdf5_version: int | None = None, owner: Any = None) -> Any:
    """A copy without what only training needs. `owner` describes the nearest layer around it."""
    if isinstance(part, list):
        return [_screened(one, hdf5_version=hdf5_version, owner=owner) for one in part]
    if not isinstance(part, dict):
        return part
    if name := _library_activation(part):
        return name
    if "class_name" in part:
        is_layer = isinstance(part.get("config"), dict) and "name" in part["config"]
        owner = part if is_layer or owner is None else owner
        if reason := _objection(part, hdf5_version):
            raise refusal(owner["config"].get("name", ""), owner["class_name"], reason)
        is_operation = "inbound_nodes" in part and "trainable" not in part["config"]
        if hdf5_version and is_operation and part["class_name"] + OPERATION in OPERATION_CLASSES:
            part = part | {"class_name": part["class_name"] + OPERATION}
    return {
        key: _screened(value, hdf5_version=hdf5_version, owner=owner)
        for key, value in part.items()
        if not _is_spare(key, value)
    }


def _library_activation(part: dict[str, Any]) -> str | None:
    """The name that Keras has for a function such as `tf.nn.relu`."""
    if part.get("class_name") != "function":
        return None
    module, name = str(part.get("module")), str(part.get("config")).removesuffix("_v2")
    if module.startswith("tensorflow.python.ops.") and name == "gelu":
        return name  # that of keras.ops is an approximation
    from_library = module.startswith("tensorflow.python.ops.") or module == "keras.ops"
    return name if from_library and name in SAME_ACTIVATIONS.split() else None


def _is_spare(key: str, value: Any) -> bool:
    # Defaults that Keras 3 trips over in an .h5 file.
    is_default = (key, value) in (("time_major", False), ("groups", 1), ("score_mode", "dot"))
    return key.endswith(TRAINING_SUFFIXES) or key == "compile_config" or is_default


def _objection(part: dict[str, Any], hdf5_version: int | None) -> str | None:
    kind, config = part["class_name"], part.get("config")
    from_keras = str(part.get("module", "keras")).split(".")[0] == "keras"
    if kind in ("Lambda", "function", "__lambda__") or not from_keras:
        return "it needs Python code, and pastcast runs none from a model's file"
    if kind not in CLASSES | DATA:
        return f"{kind} is not supported"
    if hdf5_version is None or not isinstance(config, dict):
        return None
    if hdf5_version < 3 and "hard_sigmoid" in config.values():
        return "it was saved with the hard_sigmoid of Keras 2, which Keras 3 computes differently"
    if isinstance(config.get("axis"), list) and len(config["axis"]) != 1:
        return "Keras loses its axes when it reads an .h5 file; a .keras file keeps them"
    return None
