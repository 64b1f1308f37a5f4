"""Learning curves of Bitcoin's LSTM: a loss at every step, against `model.fit` on windows.

Every way has the same network, loss, optimiser, clipping, weight average and training origins,
and is scored on the same validation origins. The clock counts CPU seconds. It starts as a model is
built, with the features ready, and stops for scoring.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import keras
import numpy as np

from benchmarks.shared import Curve, prepared, print_table
from pastcast.arrays import Array
from pastcast.conversion.networks import to_network
from pastcast.forecasting.models import inference
from pastcast.trainer.features.dataset import Examples
from pastcast.trainer.models.method import Hooks
from pastcast.trainer.models.networks.fitting.loop import run_epochs
from pastcast.trainer.models.networks.fitting.loss import keras_loss
from pastcast.trainer.models.networks.fitting.objective import loss_of, packed_outcomes
from pastcast.trainer.models.networks.fitting.stepping import AveragingAdam
from pastcast.trainer.task.origins import at_random

# The recipe's settings, in short epochs for a finer curve, and so with no halving of the rate and
# no early stop. Old rows count as much as new ones, as they do for `model.fit`.
OURS = [f"models.lstm.{x}" for x in ("batches=75", "plateau=26", "patience=26", "oldest_share=1")]
OURS += ["train.epochs=26"]
SCORED_ORIGINS = 12_000
MARKS = (5, 15, 30, 60)
# Shares of the way from the constant forecast's loss to the best of a loss at every step.
GOALS = (0.5, 0.8, 0.95)


@dataclass(frozen=True)
class Plain:
    window: int
    batch: int
    rate: float
    seconds: float  # at which it is cut off
    scores: int


# Chosen on the validation origins. The short window is the best of 10-second fits, with windows of
# 1 to 8, batches of 256 to 768 and rates of 3e-3 to 1e-2. For the whole one, batches of 8 to 128
# and rates of 1e-3 to 1e-2 ran on a window of 32, for as many steps as its two minutes allow.
PLAIN = [
    Plain(window=1440, batch=128, rate=1e-2, seconds=120, scores=8),
    Plain(window=1, batch=512, rate=5e-3, seconds=60, scores=60),
]


class Trials:
    def __init__(self) -> None:
        run = prepared("bitcoin", OURS)
        dataset, config = run.dataset, run.source.config
        self.train, self.settings = config.train, config.models["lstm"]
        self.examples = Examples(dataset.task, dataset.describe(past=dataset.past))
        self.training = dataset.task.origins["train"]
        self.scored = at_random(dataset.task.origins["validation"], SCORED_ORIGINS)
        self.shape = self.settings.shape(dataset)
        keras.utils.set_random_seed(0)
        self.scorer = self.settings.build(replace(self.shape, window=None, every_step=True))

    def loss_of(self, outputs: Array) -> float:
        return loss_of(outputs, examples=self.examples, origins=self.scored, train=self.train)

    def loss_with(self, weights: list[Array], *, window: int) -> float:
        """A network is scored on the window that it is meant for."""
        feed = self.examples.feed
        self.scorer.set_weights(weights)
        network = to_network(self.scorer)
        if window == self.shape.window:
            return self.loss_of(inference.carried(network, feed, origins=self.scored))
        outputs = inference.run_batches(network.predict, feed, ends=self.scored, length=window)
        return self.loss_of(outputs[:, -1].reshape(-1, *inference.output_shape(feed)))

    def constant_loss(self) -> float:
        """No change, with the training outcomes' quantiles, in units of recent volatility."""
        shape = (len(self.scored), *inference.output_shape(self.examples.feed))
        return self.loss_of(np.broadcast_to(self.shape.prior, shape))

    def every_step(self) -> Curve:
        def score(_: object, model: keras.Model) -> None:
            curve.add(self.loss_with(model.get_weights(), window=self.shape.window))

        keras.utils.set_random_seed(0)
        curve = Curve()
        regime = self.settings.regime(self.examples, self.shape, self.settings)
        run_epochs(regime, self.train, Hooks(on_batch=curve.tick, on_epoch=score))
        return curve

    def plain(self, way: Plain) -> Curve:
        def score(batch: int, logs: object) -> None:
            curve.tick()
            # A little early, so that a score falls within its mark.
            if curve.spent >= way.seconds * (len(curve.points) + 0.9) / way.scores:
                weights = [average.numpy() for average in adam.averages]
                curve.add(self.loss_with(weights, window=way.window))
                model.stop_training = len(curve.points) == way.scores

        keras.utils.set_random_seed(0)
        curve, settings = Curve(), self.settings
        model = settings.build(replace(self.shape, window=way.window))
        adam = AveragingAdam(
            way.rate,
            averaging=settings.averaging,
            weight_decay=settings.weight_decay,
            global_clipnorm=settings.clip_norm,
        )
        model.compile(adam, keras_loss(self.train), jit_compile=False)
        adam.build(model.trainable_variables)  # or the step is traced twice
        scoring = keras.callbacks.LambdaCallback(on_train_batch_end=score)
        model.fit(self._batches(way), callbacks=[scoring], shuffle=False, verbose=0)
        return curve

    def _batches(self, way: Plain) -> Iterator[tuple[Array, Array]]:
        rows, rng = self.training[:, None], np.random.default_rng(0)
        outcomes = packed_outcomes(self.examples, rows=rows, counted=np.ones(rows.shape, bool))
        while True:
            order = rng.permutation(len(rows))[len(rows) % way.batch :]
            for drawn in order.reshape(-1, way.batch):
                windows = self.examples.feed.windows(self.training[drawn], length=way.window)
                yield windows, outcomes[drawn]


def against(curve: Curve, ours: Curve, goal: float) -> list[str]:
    """Seconds to the goal, and their ratio to ours. A curve that was cut off gives bounds."""
    reached = curve.seconds_to(goal)
    bound, seconds = ("", reached) if reached else ("over ", curve.points[-1][0])
    return [f"{bound}{seconds:.1f}", f"{bound}{seconds / ours.seconds_to(goal):.2f}"]


def main() -> None:
    trials = Trials()
    constant = trials.constant_loss()
    untrained = trials.loss_with(trials.scorer.get_weights(), window=trials.shape.window)
    ours = trials.every_step()
    curves = {"A loss at every step": ours}
    curves |= {f"`model.fit`, windows of {way.window:,}": trials.plain(way) for way in PLAIN}
    print(
        f"The untrained network's loss is {untrained:.4f}, a constant forecast's {constant:.4f}.\n"
    )
    print_table(
        ["Way", *(f"Loss in {mark} s" for mark in MARKS), "Best", "Seconds run"],
        [
            [name, *x.cells(MARKS, ".4f"), f"{x.best():.4f}", f"{x.points[-1][0]:.0f}"]
            for name, x in curves.items()
        ],
    )
    goals = [constant - share * (constant - ours.best()) for share in GOALS]
    print_table(
        ["Way", *(head for goal in goals for head in (f"Seconds to {goal:.4f}", "Ratio"))],
        [
            [name, *(cell for goal in goals for cell in against(curve, ours, goal))]
            for name, curve in curves.items()
        ],
    )


if __name__ == "__main__":
    main()
