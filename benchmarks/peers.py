"""Learning curves of pastcast and of neuralforecast's NHITS and LSTM, in CPU seconds.

All get the same data and training origins, clip their gradients and average their weights.
All are scored on the same validation origins, with no calibration. The clock starts as a model is
built, with the features ready, and stops for scoring.
"""

import importlib
import json
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.processes import HERE, peer_python
from benchmarks.shared import Curve, prepared, print_table
from pastcast.arrays import Array
from pastcast.forecasting.decoding import QUANTILES
from pastcast.forecasting.models import inference
from pastcast.trainer import metrics
from pastcast.trainer.features.dataset import Examples
from pastcast.trainer.features.describing import CALENDAR
from pastcast.trainer.models.defaults import chosen_models
from pastcast.trainer.models.method import Context, Hooks
from pastcast.trainer.task.origins import at_random
from pastcast.trainer.task.outcomes import Outcomes
from pastcast.trainer.workflows.train import Prepared

MARKS = (2, 5, 15, 30, 60)
MOMENTS = (1, 1.5, 2, 3, 4, 5, 6.5, 8, 10, 12, 15, 18, 22, 26, 30, 35, 40, 45, 50, 55, 60)
SCORED_ORIGINS = 12_000
# The recipes' settings, in short epochs for a finer curve. The small LSTM, like the peers, has
# settings for a short fit: the size and the rate that were best for the peer's LSTM.
OURS: dict[str, dict[str, tuple[str, dict[str, Any]]]] = {
    "bitcoin": {
        "pastcast LSTM": ("lstm", {"batches": 50}),
        "pastcast small LSTM": ("lstm", {"batches": 150, "units": [32], "learning_rate": 1e-2}),
    },
    "electricity": {"pastcast MLP": ("mlp", {"batches": 100, "patience": 7})},
}
# The best of fits of 5 and 12 seconds, changing a setting or two at a time, on the validation
# origins. Searched: rates of 1e-3 to 2e-2, batches of 32 to 1,024, windows of 2 to 24 minutes or
# 2 to 336 half-hours, widths of 32 to 128, NHITS's stacks and pooling, the columns given, and
# scaling each window, which was much worse.
PEERS: dict[str, dict[str, dict[str, Any]]] = {
    "bitcoin": {
        "NHITS": {
            "input_size": 2,
            "batch": 512,
            "learning_rate": 2e-3,
            "stack_types": ["identity"],
            "mlp_units": 2 * [[64, 64]],
            "n_pool_kernel_size": [1],
            "exclude_insample_y": True,  # or it starts from the last return, which is an input too
        },
        "LSTM": {
            "input_size": 3,
            "batch": 768,
            "learning_rate": 1e-2,
            "encoder_n_layers": 1,
            "encoder_hidden_size": 32,
            "decoder_hidden_size": 64,
        },
    },
    "electricity": {
        "NHITS": {
            "input_size": 48,
            "batch": 128,
            "learning_rate": 3e-3,
            "mlp_units": 3 * [[128, 128]],
            "n_pool_kernel_size": [8, 4, 2],
        },
        "LSTM": {
            "input_size": 47,  # only below the horizon does every step see the latest row
            "batch": 64,
            "learning_rate": 1e-2,
            "encoder_n_layers": 1,
            "encoder_hidden_size": 64,
            "decoder_hidden_size": 64,
        },
    },
}


class OutOfTimeError(Exception):
    pass


@dataclass(frozen=True)
class Comparison:
    run: Prepared

    @cached_property
    def examples(self) -> Examples:
        dataset = self.run.dataset
        return Examples(dataset.task, dataset.describe(past=dataset.past, steps=[dataset.ahead]))

    @cached_property
    def outcomes(self) -> Outcomes:
        task = self.examples.task
        return task.actuals.after(at_random(task.origins["validation"], SCORED_ORIGINS))

    def pinball(self, quantiles: Array) -> float:
        """Of [origin, step, 1, quantile] in the target's units. For prices, in basis points."""
        outcomes = self.outcomes
        losses = metrics.pinball_losses(
            actual=outcomes.change(outcomes.actual), quantiles=outcomes.change(quantiles)
        )
        unit = 1e4 if outcomes.plan.logarithmic else 1
        return unit * metrics.weighted_mean(losses, weights=outcomes.weights)

    def to_units(self, outputs: Array) -> Array:
        return self.examples.feed.framing(self.outcomes.origins).to_units(outputs)

    def our_curve(self, name: str, changes: dict[str, Any]) -> Curve:
        dataset, config = self.run.dataset, self.run.source.config
        feed, origins = self.examples.feed, self.outcomes.origins
        settings = chosen_models(config, dataset)[name].model_copy(update=changes)
        infer = inference.carried if settings.regime.mode == "carried" else inference.by_windows

        def score(outputs: Array) -> None:
            if curve.spent > MARKS[-1]:
                raise OutOfTimeError
            curve.add(self.pinball(self.to_units(np.sort(outputs[..., 1:]))))

        feed.windows(origins[:1], length=1)  # computes the features
        curve = Curve()
        hooks = Hooks(curve.tick, lambda _, model: score(infer(model, feed, origins=origins)))
        with suppress(OutOfTimeError):
            forecaster = settings.fit(dataset, Context(config.train, hooks=hooks)).forecaster
            curve.tick()  # the head for known covariates is fitted last
            score(
                forecaster.model.outputs(replace(feed, description=forecaster.description), origins)
            )
        return curve

    @cached_property
    def level(self) -> tuple[float, float]:
        """The target's mean and standard deviation in training."""
        values = self.examples.task.actuals.actual(self.examples.task.origins["train"])
        return values.mean(), values.std()

    @cached_property
    def peer_task(self) -> dict[str, Any]:
        examples, task = self.examples, self.examples.task
        training, scored = task.origins["train"], self.outcomes.origins
        before = np.arange(-1, scored[-1] + task.plan.horizon).clip(0)
        columns = self._price_columns if task.plan.logarithmic else self._seasonal_columns
        return {
            **columns(before, np.zeros((len(before), 1), int)),
            "training": training[examples.weights(training).any(axis=(1, 2))],
            "scored": scored,
            "horizon": task.plan.horizon,
            "quantiles": QUANTILES,
            "moments": MOMENTS,
        }

    # These two give each row as the first step from the row before it.
    def _price_columns(self, before: Array, first: Array) -> dict[str, Array]:
        """Exactly what pastcast learns from: its features, and returns over recent volatility."""
        return {
            "target": self.examples.outcomes(before, first).ravel(),
            "past": self.examples.feed.past[: len(before)],
            "known": np.empty((len(before), 0)),
        }

    def _seasonal_columns(self, before: Array, first: Array) -> dict[str, Array]:
        """The file's other columns. Ahead: holidays, the calendar, and the target a season ago.

        The peers did worse with all of pastcast's features, which are made from these.
        """
        task, feed = self.examples.task, self.examples.feed
        inputs, (mean, deviation) = feed.description.inputs, self.level
        target = (task.actuals.actual(before, first).ravel() - mean) / deviation
        past = [x.name in task.plan.columns for x in inputs.past]
        known = [x.name == "holiday" or x.group == CALENDAR for x in inputs.steps[0]]
        seasons = [n for n in task.plan.seasons if n >= task.plan.horizon]
        earlier = [np.pad(target[:-n], (n, 0)) for n in seasons]
        return {
            "target": target,
            "past": feed.past[: len(before), past],
            "known": np.column_stack([feed.at_steps(before, 0, first)[:, 0, known], *earlier]),
        }

    def peer_pinball(self, forecasts: Array) -> float:
        """Of [origin, step, quantile] in the units of `peer_task`."""
        if self.outcomes.plan.logarithmic:
            return self.pinball(self.to_units(forecasts[:, :, None]))
        return self.pinball(self.level[0] + self.level[1] * forecasts[:, :, None])

    def peer_curve(self, python: Path, name: str, settings: dict[str, Any]) -> Curve:
        with tempfile.TemporaryDirectory() as folder:
            task, result = Path(folder, "task.npz"), Path(folder, "result.npz")
            np.savez(task, **self.peer_task)
            command = [python, HERE / "peer_fit.py", name, json.dumps(settings), task, result]
            subprocess.run(command, check=True, cwd=folder, stdout=sys.stderr)
            with np.load(result) as stored:
                losses = map(self.peer_pinball, stored["forecasts"])
                return Curve(zip(stored["seconds"], losses, strict=True))


def race(ours: Curve, peer: Curve) -> list[str]:
    """The lowest loss that both reach, each one's seconds to it, and their ratio."""
    goal = max(ours.best(), peer.best())
    seconds = ours.seconds_to(goal), peer.seconds_to(goal)
    return [f"{goal:#.5g}", *(f"{x:.1f}" for x in seconds), f"{seconds[1] / seconds[0]:.2f}"]


def main() -> None:
    # Keras is imported before any clock starts.
    importlib.import_module("pastcast.trainer.models.networks.fitting.loop")
    python, losses, races = peer_python("peers"), [], []
    for recipe, models in OURS.items():
        comparison = Comparison(prepared(recipe, ["train.epochs=100"]))
        ours = {name: comparison.our_curve(*model) for name, model in models.items()}
        peers = {x: comparison.peer_curve(python, x, PEERS[recipe][x]) for x in PEERS[recipe]}
        losses += [[recipe, name, *x.cells(MARKS, "#.5g")] for name, x in (ours | peers).items()]
        races += [[recipe, a, b, *race(ours[a], peers[b])] for a, b in product(ours, peers)]
    print_table(["Data", "Model", *(f"Pinball in {mark} s" for mark in MARKS)], losses, words=2)
    times = ["Our seconds", "The peer's", "The peer's over ours"]
    print_table(["Data", "Ours", "Peer", "Pinball that both reach", *times], races, words=3)


if __name__ == "__main__":
    main()
