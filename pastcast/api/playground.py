"""Hands the pretrained network to the exporter, which may not import the trainer."""

from collections.abc import Sequence
from typing import Any

from pastcast.exporter.bundle.playground import Pretrained
from pastcast.formats.forecaster import Description, Layout
from pastcast.formats.manifest import Plan


def _network() -> Any:
    import keras

    from pastcast.trainer.models.pretrained.network import shipped_network

    # Keras numbers its operations, and the files must not depend on what was built before.
    keras.utils.clear_session(free_memory=False)
    return shipped_network()


def _describe(layout: Layout, cycles: Sequence[int]) -> Description:
    """That of `zero_shot`, which would build the network again for each calendar."""
    from pastcast.trainer.features.expressions import constant
    from pastcast.trainer.features.signals import Signals
    from pastcast.trainer.models.pretrained.description import described

    plan = Plan(targets=layout.targets, window=1, horizon=1, transform="standard", cycles=[*cycles])
    return described(Signals(plan, layout, lambda *_: (constant(0), constant(1))))


PRETRAINED = Pretrained(_network, _describe)
