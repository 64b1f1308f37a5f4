"""Small operations, made of stock TensorFlow.js layers. Axis 0 is the first after the batch."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from pastcast.formats.network import Graph, Shape, Unsupported, Value


def size(shape: Shape) -> int | None:
    known = [length for length in shape if length is not None]
    return math.prod(known) if len(known) == len(shape) else None


def fixed(shape: Shape) -> tuple[int, ...]:
    if None in shape:
        raise Unsupported("it needs an input of fixed length")
    return tuple(length for length in shape if length is not None)


def sample_axis(axis: int, x: Value) -> int:
    """Turns an axis of Keras, which counts the batch, into one of `x.shape`."""
    axis %= len(x.shape) + 1
    if axis == 0:
        raise Unsupported("it works across the batch")
    return axis - 1


def sample_axes(axes: int | Sequence[int] | None, x: Value) -> list[int]:
    """None stands for every axis, and so for the batch's too."""
    return [sample_axis(axis, x) for axis in (axes if isinstance(axes, Sequence) else [axes or 0])]


def resized(shape: Shape, axis: int, length: int | None) -> Shape:
    axis %= len(shape)
    return (*shape[:axis], length, *shape[axis + 1 :])


def reshape(graph: Graph, x: Value, shape: Shape) -> Value:
    if shape == x.shape:
        return x.unmasked()
    target = [-1 if length is None else length for length in shape]
    return graph.add("Reshape", [x], shape, target_shape=target)


def permute(graph: Graph, x: Value, order: Sequence[int]) -> Value:
    if list(order) == sorted(order):
        return x.unmasked()
    shape = tuple(x.shape[axis] for axis in order)
    return graph.add("Permute", [x], shape, dims=[axis + 1 for axis in order])


def along(
    graph: Graph, x: Value, over: int | Sequence[int], work: Callable[[Value], Value]
) -> Value:
    """Applies `work`, which keeps the shape, with these axes of Keras gathered into the last."""
    axes = sample_axes(over, x)
    order = [axis for axis in range(len(x.shape)) if axis not in axes] + sorted(axes)
    moved = permute(graph, x, order)
    others = len(order) - len(axes)
    gathered = reshape(graph, moved, (*moved.shape[:others], size(moved.shape[others:])))
    return permute(graph, reshape(graph, work(gathered), moved.shape), np.argsort(order).tolist())


def crop(graph: Graph, x: Value, axis: int, before: int, after: int) -> Value:
    return _resize_edges(graph, x, axis, "Cropping2D", (before, after))


def pad(graph: Graph, x: Value, axis: int, before: int, after: int) -> Value:
    return _resize_edges(graph, x, axis, "ZeroPadding2D", (before, after))


def _resize_edges(graph: Graph, x: Value, axis: int, kind: str, edges: tuple[int, int]) -> Value:
    """TensorFlow.js crops and pads only images, so the value passes through as one."""
    if not any(edges):
        return x.unmasked()
    setting, sign = ("cropping", -1) if kind == "Cropping2D" else ("padding", 1)
    length = x.shape[axis]
    outer, inner = size(x.shape[:axis]), size(x.shape[axis + 1 :])
    image = reshape(graph, x, (outer, length, inner))
    length = None if length is None else length + sign * sum(edges)
    # Of the lengths that stay, only the channels' may be unknown.
    if outer is None:
        config = {"data_format": "channels_first", setting: [list(edges), [0, 0]]}
    else:
        config = {"data_format": "channels_last", setting: [[0, 0], list(edges)]}
    image = graph.add(kind, [image], (outer, length, inner), weights=None, **config)
    return reshape(graph, image, resized(x.shape, axis, length))


def merge(graph: Graph, kind: str, values: Sequence[Value]) -> Value:
    """An elementwise layer over values of one rank, in which a length of 1 is repeated."""
    if len({len(value.shape) for value in values}) > 1:
        raise Unsupported("its inputs have different numbers of axes")
    if len(values) == 1:
        return values[0].unmasked()
    shape = tuple(
        None if None in lengths else max(fixed(lengths))
        for lengths in zip(*(value.shape for value in values), strict=True)
    )
    return graph.add(kind, values, shape)


def concatenate(graph: Graph, values: Sequence[Value], axis: int) -> Value:
    if len(values) == 1:
        return values[0].unmasked()
    if len({resized(value.shape, axis, 0) for value in values}) > 1:
        raise Unsupported("it joins a fixed length with one that is not fixed")
    lengths = tuple(value.shape[axis] for value in values)
    shape = resized(values[0].shape, axis, None if None in lengths else sum(fixed(lengths)))
    # TensorFlow.js takes every negative axis for the last.
    return graph.add("Concatenate", values, shape, axis=axis % len(shape) + 1)


def rescale(graph: Graph, x: Value, scale: float, offset: float = 0) -> Value:
    return graph.add("Rescaling", [x], x.shape, scale=float(scale), offset=float(offset))


def affine(
    graph: Graph, x: Value, *, mean: ArrayLike = 0, scale: ArrayLike = 1, offset: ArrayLike = 0
) -> Value:
    """(x - mean) * scale + offset, with constants that broadcast against [batch, *x.shape]."""
    arrays = [np.asarray(array, np.float32) for array in (mean, scale, offset)]
    shape = np.broadcast_shapes((1,) * (len(x.shape) + 1), *(array.shape for array in arrays))
    axes = [axis for axis, length in enumerate(shape) if length > 1]
    whole = (1, *x.shape)
    if len(shape) > len(whole) or any(whole[axis] != shape[axis] for axis in axes):
        raise Unsupported("its constant is larger than its input")
    mean, scale, offset = (np.broadcast_to(array, shape).ravel() for array in arrays)
    if not axes:
        centred = rescale(graph, x, 1, -mean.item()) if mean.item() else x
        return rescale(graph, centred, scale.item(), offset.item())
    weights = {
        "gamma": scale,
        "beta": offset,
        "moving_mean": mean,
        "moving_variance": np.ones_like(mean),
    }
    add = partial(graph.add, "BatchNormalization", weights=weights, epsilon=0)
    return along(graph, x, axes, lambda rows: add([rows], rows.shape))
