"""How soon pastcast reaches the validation pinball loss of neuralforecast's NHITS and LSTM.

Both sides are scored on the same validation rows, with no calibration. Scoring them is not timed.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import keras
import numpy as np

from benchmarks.shared import Stopwatch, recipe_problem
from pastcast import metrics
from pastcast.arrays import Array
from pastcast.decoding import MEDIAN, QUANTILES, to_units
from pastcast.trainer import networks
from pastcast.trainer.fitting import inference
from pastcast.trainer.fitting.loop import Hooks, run_epochs
from pastcast.trainer.fitting.network import shape_of
from pastcast.trainer.fitting.regimes import make_regime
from pastcast.trainer.problem import Problem
from pastcast.trainer.samples import at_random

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


def scores(problem: Problem, *, origins: Array, quantiles: Array) -> tuple[float, float]:
    """Pinball, and the median's MAE, for quantiles [origin, step, 1, quantile] in target units."""
    series, actual, weights = (
        problem.inputs.series,
        problem.actual(origins),
        problem.weights(origins),
    )
    last = series.known[origins, None]
    pinball = metrics.pinball_losses(
        actual=series.change(actual, since=last),
        quantiles=series.change(quantiles, since=last[..., None]),
    )
    return (
        metrics.weighted_mean(pinball, weights=weights) * (1e4 if problem.plan.logarithmic else 1),
        metrics.mae(actual=actual, forecast=quantiles[..., MEDIAN], weights=weights),
    )


def fit_peer(name: str, problem: Problem, origins: Array) -> tuple[float, float, float]:
    """Seconds, pinball and MAE. A price is given as log returns, in basis points."""
    series, plan = problem.inputs.series, problem.plan
    values = 1e4 * np.nan_to_num(series.changes) if plan.logarithmic else series.known
    with tempfile.TemporaryDirectory() as folder:
        task, result = Path(folder, "task.npz"), Path(folder, "result.npz")
        np.savez(
            task,
            series=values[:, 0],
            origins=origins,
            training_rows=problem.origins["train"][-1] + plan.horizon + 1,
            window=min(plan.window, LONGEST_PEER_WINDOW),
            horizon=plan.horizon,
            quantiles=QUANTILES,
        )
        command = [peer_python(), HERE / "peer_fit.py", name, task, result]
        subprocess.run(command, check=True, cwd=folder, stdout=sys.stderr)
        with np.load(result) as stored:
            seconds, quantiles = float(stored["seconds"]), stored["quantiles"]
    if plan.logarithmic:
        last = series.known[origins, None, :, None]
        quantiles = to_units(quantiles / 1e4, anchor=last, logarithmic=True)
    return seconds, *scores(problem, origins=origins, quantiles=quantiles)


def compare(recipe: str) -> None:
    keras.utils.set_random_seed(0)
    watch, curve = Stopwatch(), []
    problem, config = recipe_problem(recipe, OURS[recipe])
    origins = at_random(problem.origins["validation"], SCORED_ORIGINS)
    (settings,) = config.models.values()
    run = inference.carried if networks.training_of(settings) == "chunk" else inference.by_windows

    def score(_: object, model: keras.Model) -> None:
        with watch.paused() as seconds:
            outputs = np.sort(run(model, problem.inputs, origins=origins)[..., 1:])
            quantiles = problem.inputs.to_units(outputs, origins=origins)
            curve.append((seconds, *scores(problem, origins=origins, quantiles=quantiles)))

    regime = make_regime(problem, shape_of(problem), settings, config.train)
    run_epochs(regime, problem, settings, config.train, Hooks(on_epoch=score))
    print("| {} | pastcast | {:.0f} | {:.4g} | {:.4g} | | |".format(recipe, *curve[-1]))
    for name in ("NHITS", "LSTM"):
        seconds, pinball, mae = fit_peer(name, problem, origins)
        reached = next((own[0] for own in curve if own[1] <= pinball), None)
        outcome = f"{reached:.0f} | {reached / seconds:.2f}" if reached else "never | "
        print(f"| {recipe} | {name} | {seconds:.0f} | {pinball:.4g} | {mae:.4g} | {outcome} |")


def main() -> None:
    print("| Data | Model | Seconds | Pinball | MAE | pastcast got there in | Share of the time |")
    print("|---" * 7 + "|")
    for recipe in OURS:
        compare(recipe)


if __name__ == "__main__":
    main()
