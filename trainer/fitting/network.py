"""Fits and calibrates one network, and then forecasts with it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import keras
import numpy as np

from pastcast.arrays import Array
from pastcast.config.models import CustomConfig, NetworkConfig
from pastcast.config.schema import TrainConfig
from pastcast.decoding import QUANTILES, decode, shrunk
from pastcast.errors import UserError
from pastcast.formats.manifest import Network, Split
from pastcast.keras_internals import seeded
from pastcast.trainer import calibration, networks
from pastcast.trainer.fitting import inference
from pastcast.trainer.fitting.loop import Hooks, run_epochs
from pastcast.trainer.fitting.regimes import Regime, make_regime
from pastcast.trainer.forecast import Forecast
from pastcast.trainer.networks.custom import check_causal
from pastcast.trainer.networks.shape import Shape
from pastcast.trainer.problem import Inputs, Problem
from pastcast.trainer.samples import evenly

# A fifth of what the browser may differ from Python by.
CARRIED_TOLERANCE = 2e-5
CARRIED_CHECKS = 128

Runner = Callable[[Array], Array]  # from ascending origins to [origin, step, target, statistic]


@dataclass(frozen=True)
class FittedNetwork:
    problem: Problem
    model: keras.Model  # as exported
    regime: Regime  # as trained, with the chosen weights
    record: Network
    run: Runner
    validation_outputs: Array

    @cached_property
    def test_outputs(self) -> Array:
        return self.run(self.problem.origins["test"])

    @cached_property
    def test_widening(self) -> Array:
        return calibration.rolling_widening(
            self.problem,
            validation_needed=self._needed("validation", self.validation_outputs),
            test_needed=self._needed("test", self.test_outputs),
        )

    def _needed(self, split: Split, outputs: Array) -> Array:
        quantiles = shrunk(outputs, shrinkage=np.array(self.record.shrinkage))[1]
        origins = self.problem.origins[split]
        return calibration.needed_widening(self.problem, origins=origins, quantiles=quantiles)

    def forecast(self, split: Split) -> Forecast:
        if split == "test":
            outputs, widening = self.test_outputs, self.test_widening
        else:
            outputs = self.validation_outputs
            widening = calibration.widening_for(self._needed(split, outputs))[None]
        origins = self.problem.origins[split]
        return decoded(
            outputs, self.problem.inputs, self.record, origins=origins, widening=widening
        )


def decoded(
    outputs: Array, inputs: Inputs, record: Network, *, origins: Array, widening: Array
) -> Forecast:
    """outputs [origin, step, target, statistic]; widening [origin, target, band]"""
    if not np.isfinite(outputs).all():
        raise UserError("A network gave NaN. Lower its learning_rate, and train again.")
    point, quantiles = decode(
        outputs,
        anchor=inputs.anchor[origins],
        scale=inputs.scale[origins],
        spread=np.array(inputs.scalers.spread),
        shrinkage=np.array(record.shrinkage),
        widening=widening,
        logarithmic=inputs.plan.logarithmic,
    )
    return Forecast(point, quantiles)


def exact_runner(model: keras.Model, inputs: Inputs, *, stateful: bool) -> Runner:
    """Runs an exported model as it is defined: on one window, or from its sequence's start."""
    if not stateful:
        return lambda origins: inference.by_windows(model, inputs, origins=origins)
    stepper = inference.with_explicit_state(model)
    return lambda origins: inference.replayed(stepper, inputs, rows=origins)[0]


def shape_of(problem: Problem) -> Shape:
    plan, sample = problem.plan, evenly(problem.training_sample, 20_000)
    labels = problem.labels(sample)[problem.weights(sample) > 0]
    quantiles = np.quantile(labels, QUANTILES)
    if not plan.from_last_value:  # most of a level's range is there to be explained
        quantiles = 0.2 * (quantiles - np.median(labels))
    return Shape(
        window=plan.window,
        features=len(problem.inputs.names),
        horizon=plan.horizon,
        targets=len(plan.targets),
        starts_with_targets=plan.starts_with_targets,
        prior=(0.0, *quantiles.tolist()),
    )


def untrained(problem: Problem, name: str, config: NetworkConfig) -> keras.Model:
    """The model as it would be exported, once a user's claims about it have been tested."""
    shape = shape_of(problem)
    model = networks.build_for_export(shape, config)
    if isinstance(config, CustomConfig) and config.causal:
        every_step = networks.build(replace(shape, window=None, every_step=True), config)
        check_causal(every_step=every_step, last_step=model, window=problem.plan.window, name=name)
    return model


def fit_network(
    problem: Problem, config: NetworkConfig, train: TrainConfig, hooks: Hooks | None = None
) -> FittedNetwork:
    """A function of its arguments, which reads training and validation rows alone."""
    shape, training = shape_of(problem), networks.training_of(config)
    with seeded(train.seed):
        regime = make_regime(problem, shape, config, train)
        progress = run_epochs(regime, problem, config, train, hooks or Hooks())
    model = networks.build_for_export(shape, config)
    model.set_weights(progress.best)
    run = exact_runner(model, problem.inputs, stateful=training == "sequence")
    mode, gap, outputs = "stateful" if training == "sequence" else "window", None, None
    origins = problem.origins["validation"]
    if training == "chunk":

        def carry(origins: Array) -> Array:
            return inference.carried(regime.model, problem.inputs, origins=origins)

        checked, quick = evenly(np.arange(len(origins)), CARRIED_CHECKS), carry(origins)
        gap = float(np.abs(quick[checked] - run(origins[checked])).max())
        if gap <= CARRIED_TOLERANCE:
            mode, run, outputs = "carried", carry, quick
    if outputs is None:
        outputs = run(origins)
    record = Network(
        kind=Path(config.kind).name,
        mode=mode,
        carried_gap=gap,
        parameters=model.count_params(),
        layers=networks.summarise(model),
        history=progress.history,
        best_epoch=progress.best_epoch,
        shrinkage=calibration.fit_shrinkage(problem, point=outputs[..., 0]).tolist(),
    )
    return FittedNetwork(problem, model, regime, record, run, outputs)
