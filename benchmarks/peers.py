"""Learning curves of pastcast and of neuralforecast's NHITS and LSTM, in CPU seconds.

All get the same data and training origins, clip their gradients and average their weights.
All are scored on the same validation origins, with no calibration. The clock starts as a model is
built, with the features ready, and stops for scoring.

python -m benchmarks.peers [bitcoin] [electricity] [--seconds 60]
"""

import argparse
import json
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.processes import HERE, peer_python
from benchmarks.shared import Curve, prepared, print_table
from pastcast.arrays import Array
from pastcast.conversion.networks import to_network
from pastcast.forecasting.decoding import QUANTILES
from pastcast.forecasting.models import inference
from pastcast.trainer import metrics
from pastcast.trainer.features.dataset import Examples
from pastcast.trainer.features.describing import CALENDAR
from pastcast.trainer.models.method import Context, Hooks
from pastcast.trainer.task.origins import at_random
from pastcast.trainer.task.outcomes import Outcomes
from pastcast.trainer.workflows.train import Prepared

MARKS = (2, 5, 15, 30, 60)
MOMENTS = (1, 1.5, 2, 3, 4, 5, 6.5, 8, 10, 12, 15, 18, 22, 26, 30, 35, 40, 45, 50, 55, 60)
SCORED_ORIGINS = 12_000
SEEDS = (0, 1, 2)
DRAWS = 16  # of the training origins, so that favouring recent ones loses a peer few old ones
# The recipes' networks, in short epochs for a finer curve.
OURS: dict[str, tuple[str, dict[str, Any]]] = {
    "bitcoin": ("lstm", {"batches": 50, "plateau": 6, "patience": 12}),
    "electricity": ("mlp", {"batches": 100, "patience": 7}),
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
    name: str  # of our model
    changes: dict[str, Any]  # to its settings
    seconds: float  # at which every fit is cut off

    @cached_property
    def settings(self) -> Any:
        return self.run.source.config.models[self.name].model_copy(update=self.changes)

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

    def our_curve(self, seed: int) -> Curve:
        dataset, settings = self.run.dataset, self.settings
        train = self.run.source.config.train.model_copy(update={"seed": seed})
        feed, origins = self.examples.feed, self.outcomes.origins
        infer = inference.carried if settings.regime.mode == "carried" else inference.by_windows

        def score(outputs: Array) -> None:
            if curve.spent > self.seconds:
                raise OutOfTimeError
            curve.add(self.pinball(self.to_units(np.sort(outputs[..., 1:]))))

        feed.windows(origins[:1], length=1)  # computes the features
        curve = Curve()
        hooks = Hooks(
            curve.tick, lambda _, model: score(infer(to_network(model), feed, origins=origins))
        )
        with suppress(OutOfTimeError):
            forecaster = settings.fit(dataset, Context(train, hooks=hooks)).forecaster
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
        training = training[examples.weights(training).any(axis=(1, 2))]
        # The peers favour recent rows as much as our network does.
        draw = self.settings.regime(examples, None, self.settings).favouring_recent
        rng = np.random.default_rng(0)
        before = np.arange(-1, scored[-1] + task.plan.horizon).clip(0)
        columns = self._price_columns if task.plan.logarithmic else self._seasonal_columns
        return {
            **columns(before, np.zeros((len(before), 1), int)),
            "training": np.concatenate([draw(training, rng) for _ in range(DRAWS)]),
            "scored": scored,
            "horizon": task.plan.horizon,
            "quantiles": QUANTILES,
            "moments": [moment for moment in MOMENTS if moment <= self.seconds],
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

    def peer_curve(self, python: Path, name: str, settings: dict[str, Any], seed: int) -> Curve:
        settings = settings | {"random_seed": seed}
        with tempfile.TemporaryDirectory() as folder:
            task, result = Path(folder, "task.npz"), Path(folder, "result.npz")
            np.savez(task, **self.peer_task)
            command = [python, HERE / "peer_fit.py", name, json.dumps(settings), task, result]
            subprocess.run(command, check=True, cwd=folder, stdout=sys.stderr)
            with np.load(result) as stored:
                losses = map(self.peer_pinball, stored["forecasts"])
                return Curve(zip(stored["seconds"], losses, strict=True))


def lead(ours: Curve, peer: Curve) -> float:
    """The peer's seconds over ours, to the lowest loss that both reach."""
    goal = max(ours.best(), peer.best())
    return peer.seconds_to(goal) / ours.seconds_to(goal)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", nargs="*", default=list(OURS))
    parser.add_argument("--seconds", type=float, default=MARKS[-1])
    options = parser.parse_args()
    python, marks = peer_python("peers"), [mark for mark in MARKS if mark <= options.seconds]
    for recipe in options.recipes:
        comparison = Comparison(prepared(recipe, ["train.epochs=100"]), *OURS[recipe], marks[-1])
        ours = [comparison.our_curve(seed) for seed in SEEDS]
        rows = [["pastcast", *_medians(ours, marks), ""]]
        for name, settings in PEERS[recipe].items():
            peer = [comparison.peer_curve(python, name, settings, seed) for seed in SEEDS]
            leads = ", ".join(f"{x:.2f}" for x in sorted(map(lead, ours, peer)))
            rows.append([name, *_medians(peer, marks), leads])
        heads = [f"Pinball in {mark} s" for mark in marks]
        print_table([recipe, *heads, "Its time over ours, by seed"], rows)


def _medians(curves: list[Curve], marks: list[int]) -> list[str]:
    return [f"{np.median([curve.best(mark) for curve in curves]):#.5g}" for mark in marks]


if __name__ == "__main__":
    main()
