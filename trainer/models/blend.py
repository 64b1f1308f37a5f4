"""The kind `blend`: which models it takes, and with what weights."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from pastcast.config.models import ModelSettings
from pastcast.errors import UserError, did_you_mean
from pastcast.forecasting.forecaster import Forecaster
from pastcast.forecasting.models.blend import Blend
from pastcast.forecasting.models.step_network import StepNetwork
from pastcast.forecasting.models.trees import Trees
from pastcast.formats.features import needed
from pastcast.formats.forecaster import Description, Inputs
from pastcast.formats.manifest import NO_CHANGE, Network
from pastcast.trainer.features.dataset import Dataset
from pastcast.trainer.models.method import Context, Fit, Method
from pastcast.trainer.task.task import Task

SIMPLE_MEMBERS = ("ridge", "seasonal-naive", NO_CHANGE)
# Before validation, beside a simple member's 1. A new network's validation error flatters it.
PRETRAINED_WEIGHT, NETWORK_WEIGHT = 4.0, 1.5
SHARPNESS = 8  # a member whose error is 9% higher counts half as much
SMALLEST_WEIGHT = 0.06


class BlendSettings(ModelSettings, Method):
    combines_others: ClassVar[bool] = True
    members: Annotated[list[str], Field(min_length=1)] | None = None
    weights: list[PositiveFloat] | None = None

    @model_validator(mode="after")
    def _a_weight_for_each(self) -> Self:
        if self.weights and len(self.weights) != len(self.members or []):
            raise ValueError("give one weight for each of members")
        return self

    def fit(self, dataset: Dataset, context: Context) -> Fit:
        names, given = self.members or [], self.weights
        if not names and context.networks:
            earned = _earned_weights(dataset.task, context)
            names, given = list(earned), list(earned.values())
        members = {name: _member(name, context.others) for name in names}
        if not (leads := [name for name in members if name in context.networks]):
            raise UserError("A blend needs a network among its members. Add one to [models].")
        shares = np.array(given or [1.0] * len(names))
        weights = dict.fromkeys(names, 0.0)
        for name, share in zip(names, shares / shares.sum(), strict=True):
            weights[name] += float(share)
        summary = Network(kind=self.kind, mode="blend", parameters=0, members=weights)
        description = _description(members[leads[0]].description, members)
        return Fit(Forecaster(description, Blend(weights, members)), summary)

    def refit(self, forecaster: Forecaster, task: Task, context: Context) -> Forecaster:
        blend = forecaster.model
        assert isinstance(blend, Blend)
        members = {name: context.others[name] for name in blend.members}
        if all(members[name] is blend.members[name] for name in members):
            return forecaster
        return replace(forecaster, model=Blend(blend.weights, members))


def _earned_weights(task: Task, context: Context) -> dict[str, float]:
    """Fixed weights, tilted by the validation errors. Fitting them freely would follow noise."""
    outcomes, others = task.validation, context.others
    names = [*context.networks, *(name for name in SIMPLE_MEMBERS if name in others)]
    points = (others[name].forecast(task.history, outcomes.origins).point for name in names)
    errors = np.array([(abs(x - outcomes.actual) * outcomes.point_weights).sum() for x in points])
    weights = ((errors.min() + 1e-12) / (errors + 1e-12)) ** SHARPNESS
    for index, name in enumerate(context.networks):
        is_pretrained = isinstance(others[name].model, StepNetwork)
        weights[index] *= PRETRAINED_WEIGHT if is_pretrained else NETWORK_WEIGHT
    weights /= weights.sum()
    # Each member costs the browser time. The two best stay, and a network for its bands.
    kept = weights >= min(SMALLEST_WEIGHT, np.sort(weights)[-2])
    kept[weights[: len(context.networks)].argmax()] = True
    return {names[k]: max(float(weights[k]), 0.01) for k in np.flatnonzero(kept)}


def _member(name: str, fitted: Mapping[str, Forecaster]) -> Forecaster:
    if name not in fitted:
        raise UserError(f"A blend's member {name} is not in this run. {did_you_mean(name, fitted)}")
    if isinstance(fitted[name].model, Trees):
        raise UserError(f"A blend runs in the browser, and {name} does not. Take it out.")
    return fitted[name]


def _description(lead: Description, members: dict[str, Forecaster]) -> Description:
    """It works in its first network's frame, and needs as many rows as any member."""
    frame, described = lead.frame, [member.description for member in members.values()]
    return Description(
        layout=lead.layout,
        graph=needed(lead.graph, frame.nodes),
        inputs=Inputs(window=max(member.inputs.window for member in described)),
        frame=frame.model_copy(update={"from_last_value": False}),  # its members were shrunk
        fewest_rows=max(member.fewest_rows for member in described),
    )
