"""The evidence charts, a function each."""

import itertools

import numpy as np

from pastcast.exporter.bundle.folder import ErrorSample
from pastcast.exporter.site import words
from pastcast.exporter.site.plot import Axis, Plot, Point
from pastcast.forecasting.decoding import QUANTILES
from pastcast.formats.manifest import Manifest, Network, Skill
from pastcast.formats.studies import Backtest, Sweep

MOST_DOTS_KEPT_WHOLE = 500


def predicted_against_actual(pairs: list[Point], what: str, *, suffix: str = "") -> Plot:
    """Both axes are alike, so a perfect forecast lies on the diagonal."""
    values = np.array(pairs)
    # A few wild rows must not squeeze the rest into a corner.
    wild = 0.002 if len(pairs) > MOST_DOTS_KEPT_WHOLE else 0
    low, high = np.quantile(values, [wild, 1 - wild])
    kept = values[((values >= low) & (values <= high)).all(axis=1)]
    x, y = (
        Axis.covering(kept.ravel(), f"{which} {what}", suffix=suffix)
        for which in ("Actual", "Forecast")
    )
    plot = Plot(x, y, f"A scatter plot of forecast against actual {what}")
    plot.guide((x.low, x.low), (x.high, x.high))
    plot.dots(kept.tolist(), "model", kind="cloud")
    return plot


def error_histogram(outcomes: ErrorSample) -> Plot:
    suffix = "%" if outcomes.in_percent else ""
    bias = f"Bias {words.number(outcomes.bias, 2, signed=True)}{suffix}"
    plot = Plot(
        Axis.covering(outcomes.error_edges, "Forecast less actual", suffix=suffix),
        Axis.covering([0, *outcomes.error_counts], "Forecasts", whole=True),
        f"A histogram of the errors. {bias}",
    )
    plot.bars(outcomes.error_edges, outcomes.error_counts, "model")
    plot.upright(float(np.clip(outcomes.bias, plot.x.low, plot.x.high)), bias)
    return plot


def calibration(run: Manifest, colours: dict[str, str]) -> Plot:
    """Drawn as the gap to the promised share: on a diagonal, all lines would look perfect."""
    gaps = {
        name: (100 * (np.array(shares) - QUANTILES)).tolist()
        for name in _compared(run, run.interval_baseline)
        if (shares := run.models[name].test.share_below)
    }
    reach = max(3.0, *(abs(gap) for line in gaps.values() for gap in line))
    promised = (100 * QUANTILES).tolist()
    plot = Plot(
        Axis("Quantile", 0, 100, [(share, f"{share}%") for share in (5, 25, 50, 75, 95)]),
        Axis.covering([-reach, reach], "Outcomes below it: points more than promised"),
        "How far the share of outcomes below each quantile is from the share promised",
    )
    plot.guide((0, 0), (100, 0))
    for name, line in gaps.items():
        plot.line(list(zip(promised, line, strict=True)), _colour(run, colours, name), name=name)
    return plot


def error_by_step(run: Manifest, colours: dict[str, str]) -> Plot:
    lines: dict[str, list[Point]] = {
        name: [
            (step, error)
            for step, error in enumerate(run.models[name].test.mae_by_step, 1)
            if error is not None
        ]
        for name in _compared(run, run.point_baseline)
    }
    errors = [error for points in lines.values() for _, error in points]
    plot = Plot(
        Axis.covering([1, run.plan.horizon], "Steps ahead", whole=True),
        Axis.covering([0, *errors], "Mean absolute error"),
        "The mean absolute error at each step ahead",
    )
    for name, points in lines.items():
        plot.line(points, _colour(run, colours, name), name=name)
    return plot


def learning_curves(network: Network) -> Plot:
    curves = {
        "training": [epoch.train_loss for epoch in network.history],
        "validation": [epoch.validation_loss for epoch in network.history],
    }
    plot = Plot(
        Axis.covering([1, len(network.history)], "Epoch", whole=True),
        Axis.covering(itertools.chain(*curves.values()), "Loss"),
        f"Training and validation loss by epoch. Epoch {network.best_epoch} was kept.",
    )
    plot.upright(network.best_epoch, "Kept")
    for (name, losses), colour in zip(curves.items(), ("muted", "model"), strict=True):
        plot.line(list(enumerate(losses, 1)), colour, name=name)
    return plot


def sweep_scores(sweep: Sweep) -> Plot:
    ranked = list(enumerate(sweep.trials, 1))
    seeds: list[Point] = [(rank, seed.score) for rank, trial in ranked for seed in trial.seeds]
    means: list[Point] = [(rank, trial.mean.score) for rank, trial in ranked if trial.mean]
    plot = Plot(
        Axis.covering([0.8, len(means) + 0.2], "Rank", whole=True),
        Axis.covering([sweep.baseline_score, *(score for _, score in seeds)], "Score"),
        "Each trial's score with each seed, best trial first",
    )
    level = [(end, sweep.baseline_score) for end in (plot.x.low, plot.x.high)]
    plot.line(level, "rival", name=sweep.baseline, dotted=False)
    plot.dots(seeds, "muted")
    plot.line(means, "model", name="mean", dotted=False)
    return plot


def fold_axis(backtest: Backtest, network: str) -> Axis:
    return skill_axis([fold.models[network].skill for fold in backtest.folds])


def skill_axis(skills: list[Skill | None]) -> Axis:
    """Spans zero and the intervals. A hopeless model runs off its end."""
    ends = [end for skill in skills if skill for end in (skill.low, skill.value, skill.high) if end]
    high = max([0.01, *ends])
    return Axis.covering([max(min([-0.01, *ends]), -max(3 * high, 0.05)), high], "Skill")


def coverage_stripes(shares: list[float]) -> list[tuple[float, int]]:
    """Runs of about equal coverage, as (share, slices). Only a full slice is drawn as full."""
    rounded = [1.0 if share > 0.995 else round(min(share, 0.9), 1) for share in shares]
    return [(share, len(list(run))) for share, run in itertools.groupby(rounded)]


def _compared(run: Manifest, baseline: str | None) -> list[str]:
    """The baseline and the networks, with the headline last so that it is drawn on top."""
    others = [name for name in run.networks if name != run.headline]
    return [*filter(None, [baseline]), *others, run.headline]


def _colour(run: Manifest, colours: dict[str, str], name: str) -> str:
    if name not in run.networks:
        return "rival"
    return "model" if name == run.headline else colours[name]
