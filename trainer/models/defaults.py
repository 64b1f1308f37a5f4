"""The models of a run: those that the config names, or those that suit the data."""

from typing import cast

from pastcast.config import Config
from pastcast.config.models import DEFAULT_KINDS, ModelSettings, settings_for
from pastcast.errors import UserError
from pastcast.trainer.features.dataset import Dataset
from pastcast.trainer.models.baselines import BASELINES
from pastcast.trainer.models.method import Method


def default_models(dataset: Dataset) -> dict[str, ModelSettings]:
    task = dataset.task
    name = "lstm" if task.plan.lookahead or (task.plan.prices and task.can_train) else "pretrained"
    return {name: settings_for({"kind": DEFAULT_KINDS[name]})}


def chosen_models(config: Config, dataset: Dataset) -> dict[str, ModelSettings]:
    if taken := sorted(BASELINES.keys() & config.models.keys()):
        raise UserError(f"{taken[0]} is the name of a baseline. Give the model another.")
    return dict(config.models) or default_models(dataset)


def as_methods(models: dict[str, ModelSettings]) -> dict[str, Method]:
    """In the order in which they must be fitted. Every kind's settings are its `Method`."""
    methods = cast(dict[str, Method], models)
    return dict(sorted(methods.items(), key=lambda item: item[1].combines_others))
