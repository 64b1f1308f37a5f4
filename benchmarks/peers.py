"""How soon pastcast reaches the validation pinball loss of neuralforecast's NHITS and LSTM.

Both sides are scored on the same validation rows, with no calibration. Scoring them is not timed.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import keras
import numpy as np

from benchmarks.shared import Stopwatch, prepared
from pastcast import metrics
from pastcast.arrays import Array
from pastcast.decoding import MEDIAN, QUANTILES, to_units
from pastcast.trainer.features.dataset import Dataset
from pastcast.trainer.features.feed import Feed
from pastcast.trainer.features.scaling import values_of
from pastcast.trainer.models.method import Context, Hooks
from pastcast.trainer.models.networks import inference
from pastcast.trainer.task.origins import at_random
from pastcast.trainer.task.outcomes import Outcomes

HERE = Path(__file__).parent
ENVIRONMENT = HERE.parent / ".venv-peers"
# Short epochs, so that the moment of passing a peer is seen.
OURS = {
    "bitcoin": ["train.epochs=6", "models.lstm.batches=50"],
    "electricity": ["train.epochs=12", "models.mlp.batches=100"],
}
SCORED_ORIGINS, LONGEST_PEER_WINDOW = 4000, 336


def peer_python() -> Path:
    python = ENVIRONMENT / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", ENVIRONMENT], check=True)
    install = ["-m", "pip", "install", "--quiet", "-r", HERE / "peer-requirements.txt"]
    subprocess.run([python, *install], check=True)
    return python


def scores(outcomes: Outcomes, quantiles: Array) -> tuple[float, float]:
    """Pinball, and the median's MAE, for quantiles [origin, step, 1, quantile] in target units."""
    actual, weights = outcomes.actual, outcomes.weights
    pinball = metrics.pinball_losses(
        actual=outcomes.change(actual), quantiles=outcomes.change(quantiles)
    )
    return (
        metrics.weighted_mean(pinball, weights=weights) * (1e4 if outcomes.plan.logarithmic else 1),
        metrics.mae(actual=actual, forecast=quantiles[..., MEDIAN], weights=weights),
    )


def fit_peer(name: str, dataset: Dataset, outcomes: Outcomes) -> tuple[float, float, float]:
    """Seconds, pinball and MAE. A price is given as log returns, in basis points."""
    plan, target, origins = dataset.task.plan, dataset.signals.close, outcomes.origins
    values = np.nan_to_num(
        values_of(dataset.task, 1e4 * target.changes if plan.logarithmic else target.last)
    )
    with tempfile.TemporaryDirectory() as folder:
        task, result = Path(folder, "task.npz"), Path(folder, "result.npz")
        np.savez(
            task,
            series=values,
            origins=origins,
            training_rows=dataset.task.origins["train"][-1] + plan.horizon + 1,
            window=min(plan.window, LONGEST_PEER_WINDOW),
            horizon=plan.horizon,
            quantiles=QUANTILES,
        )
        command = [peer_python(), HERE / "peer_fit.py", name, task, result]
        subprocess.run(command, check=True, cwd=folder, stdout=sys.stderr)
        with np.load(result) as stored:
            seconds, quantiles = float(stored["seconds"]), stored["quantiles"]
    if plan.logarithmic:
        last = outcomes.last[..., None]
        quantiles = to_units(quantiles / 1e4, anchor=last, logarithmic=True)
    return seconds, *scores(outcomes, quantiles)


def compare(recipe: str) -> None:
    keras.utils.set_random_seed(0)
    watch, curve = Stopwatch(), []
    run = prepared(recipe, OURS[recipe])
    config, dataset, task = run.source.config, run.dataset, run.dataset.task
    outcomes = task.actuals.after(at_random(task.origins["validation"], SCORED_ORIGINS))
    feed = Feed(task.history, dataset.describe(past=dataset.past))
    settings = config.models["lstm" if recipe == "bitcoin" else "mlp"]
    infer = inference.carried if settings.regime.mode == "carried" else inference.by_windows

    def score(_: object, model: keras.Model) -> None:
        with watch.paused() as seconds:
            outputs = np.sort(infer(model, feed, origins=outcomes.origins)[..., 1:])
            quantiles = feed.framing(outcomes.origins).to_units(outputs)
            curve.append((seconds, *scores(outcomes, quantiles)))

    settings.fit(dataset, Context(config.train, hooks=Hooks(on_epoch=score)))
    print("| {} | pastcast | {:.0f} | {:.4g} | {:.4g} | | |".format(recipe, *curve[-1]))
    for name in ("NHITS", "LSTM"):
        seconds, pinball, mae = fit_peer(name, dataset, outcomes)
        reached = next((point[0] for point in curve if point[1] <= pinball), None)
        outcome = f"{reached:.0f} | {reached / seconds:.2f}" if reached else "never | "
        print(f"| {recipe} | {name} | {seconds:.0f} | {pinball:.4g} | {mae:.4g} | {outcome} |")


def main() -> None:
    print("| Data | Model | Seconds | Pinball | MAE | pastcast got there in | Share of the time |")
    print("|---" * 7 + "|")
    for recipe in OURS:
        compare(recipe)


if __name__ == "__main__":
    main()
