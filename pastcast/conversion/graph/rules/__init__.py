"""One rule for each supported layer. A rule adds nodes that compute what the layer does."""

from pastcast.conversion.graph.rules import (  # noqa: F401
    activations,
    attention,
    linear,
    merges,
    normalisation,
    operations,
    recurrent,
    shaping,
)
