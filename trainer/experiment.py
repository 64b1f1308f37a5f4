"""Fits every model of a config, and lets validation choose among them."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from pastcast.config import Config
from pastcast.config.loading import DEFAULT_KINDS
from pastcast.config.models import KIND_SETTINGS, NetworkConfig
from pastcast.errors import UserError
from pastcast.formats.manifest import Evaluation, Plan, Split
from pastcast.trainer.baselines import BASELINES, fit_baselines
from pastcast.trainer.evaluation import Assessment, Outcomes, assess, evaluate
from pastcast.trainer.fitting.loop import Hooks
from pastcast.trainer.fitting.network import FittedNetwork, fit_network
from pastcast.trainer.forecast import Forecast, Forecaster
from pastcast.trainer.problem import Problem

# A baseline that was shrunk to almost nothing is no-change under another name.
TIE = 1e-4
# Gets each forecast as it is made, with its model's name and split.
Recorder = Callable[[str, Split, Forecast], None]


@dataclass(frozen=True)
class Experiment:
    problem: Problem
    networks: dict[str, FittedNetwork]
    forecasters: dict[str, Forecaster]  # the networks, and then the baselines
    validation: dict[str, Assessment]
    headline: str
    point_baseline: str
    interval_baseline: str | None

    def evaluate(self, assessments: dict[str, Assessment]) -> dict[str, Evaluation]:
        return evaluate(
            assessments,
            problem=self.problem,
            point_baseline=self.point_baseline,
            interval_baseline=self.interval_baseline,
        )


def network_configs(config: Config, plan: Plan) -> dict[str, NetworkConfig]:
    """The config's networks. With none, it is an LSTM, and for strong seasons an MLP too."""
    if taken := sorted(BASELINES.keys() & config.models.keys()):
        raise UserError(f"{taken[0]} is the name of a baseline. Give the model another.")
    names = ["lstm", "mlp"] if plan.transform == "seasonal" else ["lstm"]
    kinds = {name: DEFAULT_KINDS[name] for name in names}
    return dict(config.models) or {
        name: KIND_SETTINGS[kind](kind=kind) for name, kind in kinds.items()
    }


def run_experiment(
    problem: Problem,
    config: Config,
    *,
    watch: Callable[[str], AbstractContextManager[Hooks]] = lambda name: nullcontext(Hooks()),
    record: Recorder | None = None,
) -> Experiment:
    """Never forecasts the test period: `assess_split` does that, in a call of its own."""
    baselines = fit_baselines(problem, config.forecast.baselines)
    networks = {}
    for name, settings in network_configs(config, problem.plan).items():
        with watch(name) as hooks:
            networks[name] = fit_network(problem, settings, config.train, hooks)
    forecasters = {name: network.forecast for name, network in networks.items()} | baselines
    validation = assess_split(problem, forecasters, "validation", record=record)
    pinball = {
        name: own.quantile_losses.sum()
        for name, own in validation.items()
        if own.quantile_losses is not None
    }
    errors = {name: validation[name].point_losses.sum() for name in baselines}
    return Experiment(
        problem,
        networks,
        forecasters,
        validation,
        headline=min(networks, key=pinball.__getitem__),
        point_baseline=next(
            own for own in errors if errors[own] <= min(errors.values()) * (1 + TIE)
        ),
        interval_baseline=min(
            (name for name in baselines if name in pinball), key=pinball.__getitem__, default=None
        ),
    )


def assess_split(
    problem: Problem,
    forecasters: dict[str, Forecaster],
    split: Split,
    *,
    record: Recorder | None = None,
) -> dict[str, Assessment]:
    """Holds one model's forecasts in memory at a time."""
    outcomes, assessments = Outcomes(problem, split), {}
    for name, forecaster in forecasters.items():
        forecast = forecaster(split)
        assessments[name] = assess(forecast, outcomes)
        if record:
            record(name, split, forecast)
    return assessments
