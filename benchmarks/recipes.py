"""Builds recipes as a user would, and prints time, peak memory and test scores.

python -m benchmarks.recipes [RECIPE]... [--set KEY=VALUE]... [--out FOLDER]
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.processes import Usage, measure
from benchmarks.shared import data_for
from pastcast.config import DataConfig
from pastcast.config.loading import recipe_names
from pastcast.formats.run import Run
from pastcast.reporting.run import figure, interval, percent
from pastcast.trainer.data.reading import read_table


def build(recipe: str, settings: list[str], out: Path) -> Usage:
    options = [f"--set={setting}" for setting in settings]
    if data := data_for(recipe):
        options.append(f"--data={data}")
    return measure("-m", "pastcast", "build", recipe, f"--out={out}", *options)


def standardised_mse(run: Run, model: str, data: Path | None) -> float | None:
    """In units of each target's training variance, as ETTh1's figures are published."""
    manifest = run.manifest
    if manifest.plan.transform != "standard":
        return None
    table = read_table(DataConfig(path=data, target=manifest.plan.targets))
    variance = table.columns[table.time < manifest.periods.validation_start].var(ddof=0)
    scores = manifest.models[model].test.by_target
    return float(np.mean([score.mse / variance[name] for name, score in scores.items()]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", nargs="*", default=sorted({*recipe_names()} - {"gold-l2"}))
    parser.add_argument("--set", action="append", default=[])
    parser.add_argument("--out", type=Path, default=Path("out"))
    options = parser.parse_args()
    print("| Recipe | Model | MAE | MAPE % | Standardised MSE | Pinball | 90% band | Skill |")
    print("|---" * 8 + "|")
    for recipe in options.recipes:
        usage = build(recipe, options.set, options.out / recipe)
        run = Run.open(options.out / recipe)
        cost = f"{usage.seconds:.0f} s, {usage.cpu_seconds:.0f} CPU s, {usage.gigabytes:.2f} GB"
        print(f"| {recipe} | {run.manifest.headline} leads; {cost} |")
        for name, model in run.manifest.models.items():
            test = model.test
            figures = (
                test.mae,
                test.mape,
                standardised_mse(run, name, data_for(recipe)),
                test.pinball,
            )
            cells = [name, *(figure(value, digits=5) for value in figures)]
            print("| |", " | ".join([*cells, percent(test.coverage), interval(test.skill)]), "|")


if __name__ == "__main__":
    main()
