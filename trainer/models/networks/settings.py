"""What the kinds that read a window share: their settings, and how they are fitted."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from pastcast.arrays import Array
from pastcast.config.models import ModelSettings
from pastcast.forecasting.decoding import QUANTILES, STATISTICS
from pastcast.forecasting.feed import Feed
from pastcast.forecasting.forecaster import Forecaster
from pastcast.forecasting.models import inference
from pastcast.forecasting.models.window_network import WindowNetwork
from pastcast.formats.manifest import Network
from pastcast.trainer.features.dataset import Dataset, Examples
from pastcast.trainer.models.method import Context, Fit, Method, Stretch
from pastcast.trainer.models.networks.covariate_head import with_covariate_head
from pastcast.trainer.models.networks.fitting.label_swap import LabelSwap
from pastcast.trainer.models.networks.fitting.linear_path import has_linear_path, start_linear_path
from pastcast.trainer.models.networks.fitting.regimes import Regime, Windows
from pastcast.trainer.models.networks.shape import Shape
from pastcast.trainer.task.origins import evenly
from pastcast.trainer.task.task import Task

Rate = Annotated[float, Field(ge=0, lt=1)]
Sizes = Annotated[list[PositiveInt], Field(min_length=1)]

# A fifth of what the browser may differ from Python by.
CARRIED_TOLERANCE = 2e-5
CARRIED_CHECKS = 128


class NetworkSettings(ModelSettings, Method):
    optimizer: Literal["adam", "adamw"] = "adamw"
    learning_rate: PositiveFloat = 2e-3
    weight_decay: NonNegativeFloat = 1e-4
    clip_norm: PositiveFloat = 1.0
    patience: PositiveInt = 7
    least_gain: Rate = 5e-4
    plateau: PositiveInt = 2
    averaging: Rate = 0.99
    batch_size: PositiveInt | None = None
    batches: PositiveInt | None = None
    chunk: PositiveInt = 128
    burn_in: NonNegativeInt = 16
    oldest_share: Annotated[float, Field(gt=0, le=1)] = 1.0
    known_ahead: bool = True

    def build(self, shape: Shape) -> Any:
        """A Keras model from [batch, row, input] to `shape.outputs` numbers."""
        raise NotImplementedError

    @property
    def regime(self) -> type[Regime]:
        return Windows

    @property
    def rows_per_output(self) -> int:
        """Where it is built to give outputs all along its window."""
        return 1

    def shape(self, dataset: Dataset) -> Shape:
        examples = Examples(dataset.task, dataset.describe(past=dataset.past))
        sample = evenly(dataset.task.training_sample, 20_000)
        outcomes = examples.outcomes(sample)[dataset.task.actuals.after(sample).lively_weights > 0]
        quantiles = np.quantile(outcomes, QUANTILES)
        if (
            not dataset.signals.transform.from_last_value
        ):  # most of a level's range can be explained
            quantiles = 0.2 * (quantiles - np.median(outcomes))
        return replace(_plain_shape(examples), prior=(0.0, *quantiles.tolist()))

    def build_for_export(self, shape: Shape) -> Any:
        """From one window to [step, target, statistic]."""
        import keras

        model = self.build(replace(shape, window=None) if self.regime.mode == "stateful" else shape)
        shaped = keras.layers.Reshape((shape.horizon, shape.targets, STATISTICS), name="forecast")
        return keras.Model(model.inputs[0], shaped(model.outputs[0]), name="forecaster")

    def needs_keras(self, task: Task) -> bool:
        return True

    def check(self, dataset: Dataset, name: str) -> None:
        from pastcast.conversion.device import prepare_device
        from pastcast.conversion.graph import to_graph

        prepare_device()
        dataset.task.require_training()
        to_graph(self.build_for_export(self.shape(dataset)))  # refuses what no browser could run

    def fit(self, dataset: Dataset, context: Context) -> Fit:
        from pastcast.conversion.keras_internals import seeded
        from pastcast.conversion.networks import summarise
        from pastcast.trainer.models.networks.fitting.loop import run_epochs

        task, train = dataset.task, context.train
        task.require_training()
        examples = Examples(task, dataset.describe(past=dataset.past))
        swap = LabelSwap.of(dataset, share=train.label_swap)
        regime = self.regime(examples, self.shape(dataset), self, train.stride, swap)
        with seeded(train.seed):
            if has_linear_path(regime.model):
                start_linear_path(regime.model, examples, prior=regime.shape.prior, train=train)
            progress = run_epochs(regime, train, context.hooks)
        model, gap = self._exported(regime, checked=task.origins["validation"])
        summary = Network(
            kind=Path(self.kind).name,
            mode=model.mode,
            carried_gap=gap,
            parameters=model.network.trained.count_params(),
            layers=summarise(model.network.trained),
            history=progress.history,
            best_epoch=progress.best_epoch,
        )
        whole = _whole_window(model, examples.feed)
        forecaster, stretches = Forecaster(examples.description, model), (*regime.shortcuts, whole)
        if self.known_ahead and dataset.ahead:
            return Fit(
                with_covariate_head(forecaster, dataset, context), summary, stretches=stretches
            )
        return Fit(forecaster, summary, monitored=regime.monitor, stretches=stretches)

    def refit(self, forecaster: Forecaster, task: Task, context: Context) -> Forecaster:
        from pastcast.conversion.keras_internals import seeded
        from pastcast.conversion.networks import keras_model
        from pastcast.trainer.models.networks.fitting.loop import train_further

        before = forecaster.model
        assert isinstance(before, WindowNetwork)
        examples = Examples(task, forecaster.description)
        trained = keras_model(before.network.trained)
        # As it was stored, whatever the default is now.
        settings = self.model_copy(update={"linear_path": has_linear_path(trained)})
        regime = self.regime(examples, _plain_shape(examples), settings, context.train.stride)
        with seeded(context.train.seed):
            regime.model.set_weights(trained.get_weights())
            train_further(regime, context.train)
        model = self._exported(regime, checked=task.origins["train"][-4 * CARRIED_CHECKS :])[0]
        return replace(forecaster, model=replace(model, covariates=before.covariates))

    def _exported(self, regime: Regime, *, checked: Array) -> tuple[WindowNetwork, float | None]:
        """Also gives how far carrying the state is from separate windows, where it was tried."""
        from pastcast.conversion.networks import to_network

        model, feed = regime.settings.build_for_export(regime.shape), regime.examples.feed
        model.set_weights(regime.model.get_weights())
        network = to_network(model)
        if regime.mode == "stateful":
            return WindowNetwork(network, "stateful", f"network-{network.digest}"), None
        if regime.mode == "window" or not inference.can_carry(feed):
            return WindowNetwork(network, "window"), None
        origins, every_step = evenly(checked, CARRIED_CHECKS), to_network(regime.model)
        quick = inference.carried(every_step, feed, origins=origins)
        gap = float(np.abs(quick - inference.by_windows(network, feed, origins=origins)).max())
        if gap > CARRIED_TOLERANCE:
            return WindowNetwork(network, "window"), gap
        return WindowNetwork(network, "carried", every_step=every_step), gap


def _whole_window(model: WindowNetwork, feed: Feed) -> Stretch:
    """A stateful network goes on from the state that the earlier rows left."""
    window, last = feed.description.inputs.window, np.zeros(1, int)
    if model.mode != "stateful":
        return Stretch(model.network.predict, window, last)
    stepper = inference.with_explicit_state(model.network.graph)

    def states(rows: Array) -> list[Array]:
        return inference.by_layer(stepper, inference.states_before(stepper, feed, rows=rows))

    return Stretch(lambda *inputs: stepper.predict(*inputs)[:, -1], window, last, states)


def _plain_shape(examples: Examples) -> Shape:
    description, plan = examples.description, examples.task.plan
    return Shape(
        window=plan.window,
        features=len(description.inputs.past),
        horizon=plan.horizon,
        targets=len(plan.targets),
        starts_with_targets=plan.features[:1] == ["target"]
        and not description.frame.from_last_value,
    )
