"""What an imported model reads, and what its outputs stand for."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from pastcast.errors import UserError
from pastcast.formats.features import needed
from pastcast.formats.forecaster import Description
from pastcast.trainer.data.reading.names import role_columns
from pastcast.trainer.features.dataset import Dataset
from pastcast.trainer.features.describing import Reading, Units, describe
from pastcast.trainer.features.expressions import Expression, apply, constant, graph_of
from pastcast.trainer.features.scaling import POOLED, scaler_nodes, values_of
from pastcast.trainer.models.networks.imported.scaler import fitted_so_far
from pastcast.trainer.task.origins import runs

if TYPE_CHECKING:
    from pastcast.trainer.models.networks.imported.settings import Imported


def described(model: "Imported", dataset: Dataset, *, unit: float = 1.0) -> Description:
    """An output of 1 stands for `unit` times the scaler's."""
    plan = dataset.task.plan
    inputs = model.columns_read(list(dataset.task.history.columns), plan.targets)
    given = model.given_scales(inputs, plan.targets)
    scales = {
        name: scaler_nodes({POOLED: tuple(given[name])} if given else _fitted(model, dataset, name))
        for name in {*inputs, *plan.targets}
    }
    scaled = [(_as_in_the_file(dataset, x) - scales[x][0]) / scales[x][1] for x in inputs]
    description = describe(
        dataset.signals,
        Units(
            anchor=[scales[name][0].past() for name in plan.targets],
            scale=[(scales[name][1] * unit).past() for name in plan.targets],
        ),
        window=model.saved.window(inputs) or plan.window,
        past=[
            Reading(name, apply("single", values.or_else(0)), name)
            for name, values in zip(inputs, scaled, strict=True)
        ],
    )
    return _without_limits(description)


def _as_in_the_file(dataset: Dataset, name: str) -> Expression:
    """Reading scales a bar's open, high and low to match an adjusted close. This undoes it."""
    roles, column = dataset.task.layout.roles, dataset.signals.column
    claims = role_columns(list(dataset.task.history.columns))
    is_adjusted = "close" in claims and roles.get("close") in claims.get("adjusted", [])
    if is_adjusted and name in (roles.get(role) for role in ("open", "high", "low")):
        return column(name) * (column(claims["close"][0]) / column(roles["close"])).or_else(1)
    return column(name)


def _fitted(model: "Imported", dataset: Dataset, name: str) -> dict[str, Any]:
    """The centre and the scale of each series, and of all together for a new one."""
    assert model.scaler == "minmax" or model.scaler == "standard"
    task = replace(dataset.task, actuals=dataset.task.everyone)
    history, values = task.history, values_of(task, _as_in_the_file(dataset, name))
    seen = (history.time < model.first_unseen(task.layout.clock)) & ~history.filled & ~history.ahead
    if not len(rows := np.flatnonzero(seen & np.isfinite(values))):
        raise UserError(
            f"The data has no {name} up to trained_until, to fit the scaler of {model.file.name} "
            "on. Give the scaler's numbers, or add the rows that the model learnt from."
        )
    by_series = {history.names[history.series[x[0]]]: x for x in runs(rows, by=history.series)}
    return {
        series: fitted_so_far(values[its_rows], model.scaler)[-1]
        for series, its_rows in ({POOLED: rows} | by_series).items()
    }


def _without_limits(description: Description) -> Description:
    """A forecast below zero, or past any other limit, is the model's own and stays."""
    never = constant(0)
    frame = description.frame
    frame = frame.model_copy(update={"nonnegative": [never.id] * len(frame.anchor), "limits": []})
    read = [*(x.node for x in description.inputs.past), *frame.nodes]
    graph = needed(description.graph | graph_of([never]), read)
    return Description(**dict(description) | {"frame": frame, "graph": graph})
