"""Layers that shift and scale."""

from functools import partial
from typing import Any

import keras
import numpy as np
from keras import layers

from pastcast.conversion.graph import build
from pastcast.conversion.graph.registry import rule
from pastcast.conversion.graph.rules.linear import array
from pastcast.formats.network import Graph, Unsupported, Value


def _standardise(
    graph: Graph, x: Value, epsilon: float, *, gamma: Any = None, beta: Any = None
) -> Value:
    """Over the last axis, whose length `gamma` and `beta` have."""
    (width,) = build.fixed(x.shape[-1:])
    weights = {
        "gamma": np.ones(width) if gamma is None else array(gamma).ravel(),
        "beta": np.zeros(width) if beta is None else array(beta).ravel(),
    }
    return graph.add("LayerNormalization", [x], x.shape, weights=weights, epsilon=float(epsilon))


def _divide_by_rms(graph: Graph, x: Value, epsilon: float) -> Value:
    """Beside its own negative a row has no mean, and its mean square is the variance."""
    (width,) = build.fixed(x.shape[-1:])
    mirrored = build.concatenate(graph, [x, build.rescale(graph, x, -1)], -1)
    return build.crop(graph, _standardise(graph, mirrored, epsilon), len(x.shape) - 1, 0, width)


def unit_length(graph: Graph, x: Value, *, smallest: float = 1e-12) -> Value:
    (width,) = build.fixed(x.shape[-1:])
    return build.rescale(graph, _divide_by_rms(graph, x, smallest**2 / width), width**-0.5)


@rule(layers.LayerNormalization, settings="axis epsilon center scale")
def layer_normalisation(graph: Graph, layer: Any, x: Value) -> Value:
    work = partial(_standardise, graph, epsilon=layer.epsilon, gamma=layer.gamma, beta=layer.beta)
    return build.along(graph, x, layer.axis, work)


@rule(layers.RMSNormalization, settings="axis epsilon")
def rms_normalisation(graph: Graph, layer: Any, x: Value) -> Value:
    y = build.along(graph, x, layer.axis, lambda y: _divide_by_rms(graph, y, layer.epsilon))
    return build.affine(graph, y, scale=array(layer.scale))


@rule(layers.UnitNormalization, settings="axis")
def unit_normalisation(graph: Graph, layer: Any, x: Value) -> Value:
    return build.along(graph, x, layer.axis, partial(unit_length, graph))


@rule(layers.GroupNormalization, settings="groups axis epsilon center scale")
def group_normalisation(graph: Graph, layer: Any, x: Value) -> Value:
    if build.sample_axes(layer.axis, x) != [len(x.shape) - 1]:
        raise Unsupported("its axis is not the last")
    (width,) = build.fixed(x.shape[-1:])
    groups = build.reshape(
        graph, x, (build.size(x.shape[:-1]), layer.groups, width // layer.groups)
    )
    y = build.along(graph, groups, [1, 3], lambda rows: _standardise(graph, rows, layer.epsilon))
    return build.affine(
        graph,
        build.reshape(graph, y, x.shape),
        scale=array(layer.gamma) if layer.scale else 1,
        offset=array(layer.beta) if layer.center else 0,
    )


@rule(layers.BatchNormalization, settings="axis epsilon center scale momentum synchronized")
def batch_normalisation(graph: Graph, layer: Any, x: Value, *, mask: Value | None = None) -> Value:
    # The mask counts only in training.
    gamma = array(layer.gamma) if layer.scale else 1
    scale = gamma / np.sqrt(array(layer.moving_variance) + layer.epsilon)
    mean, offset = array(layer.moving_mean), array(layer.beta) if layer.center else 0
    work = partial(build.affine, graph, mean=mean, scale=scale, offset=offset)
    return build.along(graph, x, layer.axis, work)


@rule(layers.Normalization, settings="axis mean variance invert")
def normalisation(graph: Graph, layer: Any, x: Value) -> Value:
    mean = array(layer.mean)
    spread = np.maximum(np.sqrt(array(layer.variance)), keras.config.epsilon())
    if layer.invert:
        return build.affine(graph, x, scale=spread, offset=mean)
    return build.affine(graph, x, mean=mean, scale=1 / spread)


@rule(layers.Rescaling, settings="scale offset")
def rescaling(graph: Graph, layer: Any, x: Value) -> Value:
    return build.affine(graph, x, scale=layer.scale, offset=layer.offset)
