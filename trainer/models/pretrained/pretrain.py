"""Pretrains the network on generated series. `make pretrain` runs this."""

import sys
from collections import deque
from pathlib import Path
from typing import Annotated, Any

import keras
import numpy as np
import typer
from keras import ops

from pastcast.trainer.models.pretrained.examples import GROUP, Examples, examples
from pastcast.trainer.models.pretrained.network import pinball_loss, step_network
from pastcast.trainer.models.pretrained.shipped import FOLDER, ship

SEED = 0
ROUNDS = 110
GROUPS = 40  # of new examples in a round
# Making an example costs as much as learning from it, so each round also repeats those of earlier
# ones, so many rounds back. A repeat that comes sooner teaches far less.
REPEATED = (12, 24)
BATCH = 4096
LEARNING_RATE = 4e-3
WARMING, COOLING = 3, 70  # the rounds in which it rises from zero, and in which it falls back


def pretrain(rounds: int = ROUNDS, out: Annotated[Path, typer.Option()] = FOLDER) -> None:
    keras.utils.set_random_seed(SEED)
    random = np.random.default_rng(SEED)
    pools = deque((_pool(random) for _ in range(max(REPEATED) + 1)), max(REPEATED) + 1)
    network = step_network({port: values.shape[1] for port, values in pools[0][0].items()})
    optimiser = keras.optimizers.Muon(weight_decay=0.15, adam_beta_2=0.99, exclude_layers=["head"])
    network.compile(optimiser, _balanced_loss)
    for done in range(1, rounds + 1):
        share = min(done / WARMING, 1, (rounds - done + 0.5) / COOLING)
        optimiser.learning_rate = LEARNING_RATE * share
        losses = []
        for first in range(0, GROUPS * GROUP, BATCH):
            for ports, outcomes in (pools[-1 - back] for back in (0, *REPEATED)):
                batch = [values[first : first + BATCH] for values in ports.values()]
                losses.append(network.train_on_batch(batch, outcomes[first : first + BATCH]))
        print(f"Round {done} of {rounds}: loss {losses[-1]:.4f}", file=sys.stderr)
        network.reset_metrics()
        pools.append(_pool(random))
    ship(network, out)


def _pool(random: np.random.Generator) -> Examples:
    """In half precision, since the pools take gigabytes."""
    ports, outcomes = examples(random, GROUPS)
    return {port: values.astype(np.float16) for port, values in ports.items()}, outcomes


def _balanced_loss(actual: Any, statistics: Any) -> Any:
    """A gain of 1% counts about the same on a series that is easy as on one that is hard."""
    width = ops.stop_gradient(statistics[:, -2] - statistics[:, 2])
    return pinball_loss(actual, statistics) / (0.25 + 0.4 * width)


if __name__ == "__main__":
    typer.run(pretrain)
