"""The array type of every signature. Shapes are stated where an array is defined."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
