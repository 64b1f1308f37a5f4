"""The models of a run: those that the config names, or those that suit the data."""

from typing import cast

from pastcast.config import Config
from pastcast.config.models import DEFAULT_KINDS, ModelSettings, settings_for
from pastcast.errors import UserError
from pastcast.trainer.features.dataset import Dataset
from pastcast.trainer.models.baselines import BASELINES
from pastcast.trainer.models.method import Method

ORIGINS_FOR_A_NEW_NETWORK = 2000
PATIENCE_IN_A_BLEND = 4  # epochs; the last small gains of a minor member are not worth the time


def default_models(dataset: Dataset) -> dict[str, ModelSettings]:
    task = dataset.task
    if task.plan.lookahead or (task.plan.prices and task.can_train):
        tables: dict[str, dict[str, int]] = {"lstm": {}}
    elif len(task.origins["train"]) < ORIGINS_FOR_A_NEW_NETWORK:
        tables = {"pretrained": {}, "blend": {}}
    else:
        new = "mlp" if dataset.signals.transform.follows_seasons else "lstm"
        tables = {"pretrained": {}, new: {"patience": PATIENCE_IN_A_BLEND}, "blend": {}}
    return {name: settings_for({"kind": DEFAULT_KINDS[name], **x}) for name, x in tables.items()}


def chosen_models(config: Config, dataset: Dataset) -> dict[str, ModelSettings]:
    if taken := sorted(BASELINES.keys() & config.models.keys()):
        raise UserError(f"{taken[0]} is the name of a baseline. Give the model another.")
    return dict(config.models) or default_models(dataset)


def as_methods(models: dict[str, ModelSettings]) -> dict[str, Method]:
    """In the order in which they must be fitted. Every kind's settings are its `Method`."""
    methods = cast(dict[str, Method], models)
    return dict(sorted(methods.items(), key=lambda item: item[1].combines_others))
