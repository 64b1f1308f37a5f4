"""Bitcoin's LSTM to the same validation loss: a loss at every step, against `model.fit`.

The goal is the loss after one short epoch of the fast way. Scoring is not timed.
"""

from collections.abc import Iterator
from dataclasses import replace

import keras
import numpy as np

from benchmarks.shared import Stopwatch, prepared
from pastcast.arrays import Array
from pastcast.trainer.features.dataset import Examples
from pastcast.trainer.models.method import Hooks
from pastcast.trainer.models.networks import inference
from pastcast.trainer.models.networks.fitting.loop import run_epochs
from pastcast.trainer.models.networks.fitting.loss import keras_loss
from pastcast.trainer.models.networks.fitting.objective import loss_of, packed_outcomes

CUT_OFF = 60  # times the fast way's seconds
PLAIN_BATCH, PLAIN_RATE, BATCHES_BETWEEN_SCORES = 32, 5e-4, 20


def main() -> None:
    run = prepared("bitcoin", ["train.epochs=1", "models.lstm.batches=40"])
    config, dataset, origins = run.source.config, run.dataset, run.dataset.task.origins
    examples = Examples(dataset.task, dataset.describe(past=dataset.past))
    settings = config.models["lstm"]
    shape = settings.shape(dataset)
    scorer = settings.build(replace(shape, window=None, every_step=True))

    def validation_loss(model: keras.Model) -> float:
        scorer.set_weights(model.get_weights())
        outputs = inference.carried(scorer, examples.feed, origins=origins["validation"])
        return loss_of(
            outputs, examples=examples, origins=origins["validation"], train=config.train
        )

    keras.utils.set_random_seed(0)
    watch, ticks = Stopwatch(), []
    regime = settings.regime(examples, shape, settings)
    hooks = Hooks(on_batch=lambda done, total: ticks.append(watch.seconds))
    run_epochs(regime, config.train, hooks)
    fast, goal = ticks[-1], validation_loss(regime.model)

    def windows() -> Iterator[tuple[Array, Array]]:
        rng = np.random.default_rng(0)
        while True:
            ends = rng.choice(origins["train"], (PLAIN_BATCH, 1))
            outcomes = packed_outcomes(examples, rows=ends, counted=np.ones(ends.shape, bool))
            yield examples.feed.windows(ends[:, 0], length=dataset.task.plan.window), outcomes

    watch, batches, losses = Stopwatch(), windows(), []
    plain = settings.build(shape)
    optimizer = keras.optimizers.AdamW(PLAIN_RATE, weight_decay=settings.weight_decay)
    plain.compile(optimizer, keras_loss(config.train), jit_compile=False)
    while watch.seconds < CUT_OFF * fast and min(losses, default=np.inf) > goal:
        plain.fit(batches, steps_per_epoch=BATCHES_BETWEEN_SCORES, shuffle=False, verbose=0)
        with watch.paused():
            losses.append(validation_loss(plain))
    bound = "" if min(losses) <= goal else "over "
    print("| Way | Validation loss | Seconds | Ratio |\n|---|---|---|---|")
    print(f"| A loss at every step | {goal:.4f} | {fast:.1f} | 1 |")
    ratio = f"{bound}{watch.seconds / fast:.0f}"
    print(f"| One target a window | {min(losses):.4f} | {watch.seconds:.0f} | {ratio} |")


if __name__ == "__main__":
    main()
