"""The allow-list: a rule for each kind of Keras layer, and the settings that the rule honours."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import keras

from pastcast.formats.network import Graph, Unsupported, Value

# These change how a layer is built or trained, and not what it computes afterwards.
TRAINING_SETTINGS = {"name", "trainable", "dtype", "seed", "dropout", "lora_rank", "lora_alpha"}
TRAINING_SUFFIXES = ("_initializer", "_regularizer", "_constraint")

Convert = TypeVar("Convert", bound=Callable[..., Any])


@dataclass(frozen=True)
class Rule:
    # (graph, layer, the call's first argument, *, the other arguments that it supports)
    convert: Callable[..., Any]
    settings: frozenset[str]


RULES: dict[type, Rule] = {}


def rule(*classes: type, settings: str = "") -> Callable[[Convert], Convert]:
    """Registers a converter. Any setting that it does not name must be at its default."""

    def register(convert: Convert) -> Convert:
        RULES.update(dict.fromkeys(classes, Rule(convert, frozenset(settings.split()))))
        return convert

    return register


def check_layer(layer: Any) -> Rule:
    """The rule for exactly this class, since a subclass may compute anything."""
    found = RULES.get(type(layer))
    if found is None:
        raise Unsupported("this kind of layer is not supported")
    if not isinstance(layer, keras.Layer):
        return found
    if layer.dtype_policy.name != "float32":
        raise Unsupported(f"its dtype is {layer.dtype_policy.name}, and only float32 is supported")
    if not isinstance(layer, keras.Model):
        for name, value in layer.get_config().items():
            ignored = name in TRAINING_SETTINGS or name.endswith(TRAINING_SUFFIXES)
            if not ignored and name not in found.settings and not _is_default(layer, name, value):
                raise Unsupported(f"its setting {name}={value!r} is not supported")
    return found


def _is_default(layer: Any, setting: str, value: object) -> bool:
    for base in type(layer).__mro__:
        parameters = inspect.signature(base.__init__).parameters  # type: ignore[misc]
        if setting in parameters:
            return bool(value == parameters[setting].default)
    return value is None or value is False


def apply(graph: Graph, layer: Any, *args: Any, **kwargs: Any) -> Any:
    """Converts one call of a layer, and hands masks on as `keras.Layer.__call__` does."""
    convert = check_layer(layer).convert
    if not isinstance(layer, keras.Layer):
        return convert(graph, layer, *args, **kwargs)
    signature = inspect.signature(layer.call)
    given = signature.bind(*args, **kwargs).arguments
    given = {name: one for name, one in given.items() if one is not None and one is not False}
    given = _implied_masks(given) | given
    first = given.pop(next(iter(signature.parameters)))
    if not all(isinstance(one, Value) for one in keras.tree.flatten(first)):
        raise Unsupported("one of its inputs is a constant")
    options = {
        name: option
        for name, option in given.items()
        if name in signature.parameters
        and any(one is not None for one in keras.tree.flatten(option))
    }
    for name in options.keys() - inspect.signature(convert).parameters.keys():
        raise Unsupported(f"it is called with a {name!r} argument, which is not supported")
    carried = options.get("mask") or getattr(first, "mask", None)
    result = convert(graph, layer, first, **options)
    if layer.supports_masking and type(layer).compute_mask is keras.Layer.compute_mask:
        output = keras.tree.flatten(result)[0]
        output.mask = output.mask or carried
    return result


def _implied_masks(arguments: dict[str, Any]) -> dict[str, Any]:
    """One tensor argument gives `mask`. Several give `query_mask` and the like, and no `mask`."""
    masks = {
        f"{name}_mask": keras.tree.map_structure(lambda value: value.mask, argument)
        for name, argument in arguments.items()
        if all(isinstance(one, Value) for one in keras.tree.flatten(argument))
    }
    return {"mask": masks.popitem()[1]} if len(masks) == 1 else masks
