"""The pretrained network's inputs and frame for a plan, as a forecaster stores them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from pastcast.forecasting.forecaster import Forecaster
from pastcast.forecasting.models.step_network import StepNetwork
from pastcast.formats.forecaster import Description, Layout
from pastcast.formats.manifest import Plan
from pastcast.trainer.features.describing import Reading, Units, describe
from pastcast.trainer.features.expressions import constant
from pastcast.trainer.features.signals import Signals
from pastcast.trainer.models.pretrained.inputs import COVARIATES, seasonal_inputs
from pastcast.trainer.models.pretrained.inputs.guides import MOST_GUIDES
from pastcast.trainer.models.pretrained.shipped import shipped_network

if TYPE_CHECKING:
    from pastcast.trainer.features.effects import Effect

FEWEST_ROWS = 4
GUIDES = "known columns"


def described(
    signals: Signals, effects: "Sequence[Effect | None]" = (), covariates: Sequence[Reading] = ()
) -> Description:
    """effects are by target. covariates are step nodes of one value each."""
    plan, targets = signals.plan, signals.targets
    short, long = (*plan.cycles, None, None)[:2]
    quantities = [name for name in plan.known if name not in signals.layout.categories]
    guides = [signals.column(name) for name in quantities[:MOST_GUIDES]]
    steps, frames = [], []
    for target, effect in zip(targets, effects or [None] * len(targets), strict=True):
        values = effect.removed(target.unfilled) if effect else target.unfilled
        inputs = seasonal_inputs(
            values, season=short, long_season=long, within=plan.most_rows, guides=guides
        )
        anchor, scale = inputs.anchor, inputs.scale
        frames.append(effect.restored(anchor=anchor, scale=scale) if effect else (anchor, scale))
        readings = [Reading(port, node, _group(port), port) for port, node in inputs.ports.items()]
        readings += [Reading(f"{x} from {GUIDES}", y, GUIDES, x) for x, y in inputs.guided.items()]
        steps.append([*readings, *(replace(reading, port=COVARIATES) for reading in covariates)])
    anchors, scales = zip(*frames, strict=True)
    return describe(signals, Units(anchors, scales), steps=steps, fewest_rows=FEWEST_ROWS)


def _group(port: str) -> str:
    return "recent surprises and trends" if port == "corrections" else "earlier values"


def untuned(description: Description) -> Forecaster:
    return Forecaster(description, StepNetwork(shipped_network()))


def zero_shot(layout: Layout, cycles: Sequence[int]) -> Forecaster:
    """It needs no data. cycles: the rows in the short season and in the long one, if any."""
    plan = Plan(
        targets=layout.targets,
        window=1,
        horizon=layout.horizon,
        transform="standard",
        cycles=list(cycles),
    )
    return untuned(described(Signals(plan, layout, lambda *_: (constant(0), constant(1)))))
