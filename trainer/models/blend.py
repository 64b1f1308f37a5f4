"""A weighted mean of other models' quantiles."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from pastcast.arrays import Array
from pastcast.config.models import ModelSettings
from pastcast.errors import UserError, did_you_mean
from pastcast.formats.features import needed
from pastcast.formats.forecaster import BlendRecord, Description, ForecasterFolder, Inputs
from pastcast.formats.manifest import Network
from pastcast.trainer.features.dataset import Dataset
from pastcast.trainer.features.feed import Feed
from pastcast.trainer.forecaster import Forecaster, Model
from pastcast.trainer.models.method import Context, Fit, Method
from pastcast.trainer.models.trees import Trees
from pastcast.trainer.task.task import Task


@dataclass(frozen=True, eq=False)
class Blend(Model):
    weights: dict[str, float]
    forecasters: dict[str, Forecaster]

    @property
    def members(self) -> dict[str, Forecaster]:
        return self.forecasters

    def outputs(self, feed: Feed, origins: Array) -> Array:
        point: Array = np.zeros(())
        bands: Array = np.zeros(())
        banded = 0.0
        for name, weight in self.weights.items():
            # Only the blend's own bands are calibrated.
            member = self.forecasters[name].calibrated(times=[], widening=[])
            forecast = member.forecast(feed.history, origins)
            point = point + weight * forecast.point
            if forecast.quantiles is not None:
                bands = bands + weight * (forecast.quantiles - forecast.point[..., None])
                banded += weight
        values = np.concatenate([point[..., None], point[..., None] + bands / banded], axis=-1)
        return feed.framing(origins).to_outputs(values)

    def save(self, folder: ForecasterFolder) -> BlendRecord:
        return BlendRecord(weights=self.weights)

    @classmethod
    def load(cls, folder: ForecasterFolder, members: Callable[[str], Forecaster]) -> Self:
        weights = BlendRecord.model_validate(folder.record.model).weights
        return cls(weights, {name: members(name) for name in weights})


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
        names = self.members or list(context.networks)
        members = {name: _member(name, context.others) for name in names}
        if not (leads := [name for name in members if name in context.networks]):
            raise UserError("A blend needs a network among its members. Add one to [models].")
        shares = np.array(self.weights or [1.0] * len(names))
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
        return replace(forecaster, model=Blend(blend.weights, members))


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
        graph=needed(lead.graph, [*frame.anchor, *frame.scale, *frame.nonnegative]),
        inputs=Inputs(window=max(member.inputs.window for member in described)),
        frame=frame.model_copy(update={"from_last_value": False}),  # its members were shrunk
        fewest_rows=max(member.fewest_rows for member in described),
    )
