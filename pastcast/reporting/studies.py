"""Diagnoses, breakdowns, backtests and sweeps, for the terminal."""

import json
from collections.abc import Sequence
from typing import Any

from pastcast.formats.manifest import Diagnosis, Group, Importance, Manifest, Network
from pastcast.formats.studies import Backtest, FoldScores, Sweep
from pastcast.reporting.run import figure, interval, new_table, percent
from pastcast.terminal import results

BLOCKS = "▁▂▃▄▅▆▇█"
TOP_INPUTS, LONGEST_CURVE, PLOT_WIDTH = 5, 50, 48


def print_diagnosis(manifest: Manifest) -> None:
    """The headline network's breakdown, and then how each network learnt."""
    for split, groups in manifest.groups.items():
        results.print(f"\n{manifest.headline} against {manifest.point_baseline}, on {split} data:")
        _print_groups(groups)
    for name, network in manifest.networks.items():
        if network.diagnosis:
            results.print(f"\nDiagnosis of {name}, from training and validation data:")
            if network.history:
                _print_curves(network)
            _print_findings(network.diagnosis)


def _print_groups(groups: list[Group]) -> None:
    table = new_table("group", "count", "weight", "MAE", "skill", "Pearson", "")
    for by in ("period", "instrument", "target"):
        alike = [group for group in groups if group.by == by]
        for group in alike if len(alike) > 1 else []:
            table.add_row(
                group.name,
                f"{group.count:,}",
                *map(figure, (group.weight, group.mae)),
                percent(group.skill, signed=True),
                figure(group.pearson, digits=2),
                group.caution,
                end_section=group is alike[-1],
            )
    results.print(table)


def _print_curves(network: Network) -> None:
    """Both curves share one scale."""
    history = network.history
    stride = -(-len(history) // LONGEST_CURVE)
    curves = {
        "training": [epoch.train_loss for epoch in history],
        "validation": [epoch.validation_loss for epoch in history],
    }
    every = [loss for curve in curves.values() for loss in curve]
    for name, curve in curves.items():
        line = "".join(BLOCKS[_place(loss, every, len(BLOCKS))] for loss in curve[::stride])
        results.print(f"  {name:<10} {line} {figure(curve[0])} to {figure(curve[-1])}")
    marker = " " * ((network.best_epoch - 1) // stride) + "^"
    results.print(f"  {'chosen':<10} {marker} epoch {network.best_epoch} of {len(history)}")


def _print_findings(diagnosis: Diagnosis) -> None:
    results.print(
        f"The gap there is {diagnosis.gap:+z.1f}%, and a constant output's is "
        f"{diagnosis.baseline_gap:+z.1f}%. The L2 penalty is {diagnosis.penalty_share:.1f}% of "
        "the training loss."
    )
    for pattern in diagnosis.patterns:
        name = pattern.name.replace("-", " ").capitalize()
        results.print(f"{name}. {pattern.evidence} Next step: {pattern.next_step}")
    if not diagnosis.patterns:
        results.print("No pattern of failure was found.")
    inputs = sorted(diagnosis.features, key=lambda part: -part.loss_increase)[:TOP_INPUTS]
    results.print(f"Loss when an input is shuffled: {_listed(inputs)}.")
    results.print(f"Loss when a part of the window is shuffled: {_listed(diagnosis.window_parts)}.")


def _listed(parts: list[Importance]) -> str:
    return ", ".join(f"{part.name} {part.loss_increase:+z.2f}%" for part in parts)


def print_backtest(backtest: Backtest) -> None:
    table = new_table("fold", "training from", "validation from", "scored from", "until")
    for fold in backtest.folds:
        table.add_row(str(fold.number), *(str(time) for _, time in fold.periods))
    results.print(table)
    for fold in backtest.folds:
        if fold.held_out:
            results.print(f"Fold {fold.number} holds out and scores {', '.join(fold.held_out)}.")
    for name, pooled in backtest.pooled.items():
        table = new_table(
            name, "count", "MAE", "baseline", "skill", "over no-change", "band skill", "90% band"
        )
        for fold in backtest.folds:
            table.add_row(f"fold {fold.number}", *_score_cells(fold.models[name]))
        table.add_row("pooled", *_score_cells(pooled), style="bold")
        results.print(table)
        results.print(f"Pooled, {name} against {pooled.skill.baseline}: {pooled.skill.verdict}.")


def _score_cells(scores: FoldScores) -> list[str]:
    return [
        f"{scores.count:,}",
        *map(figure, (scores.mae, scores.baseline_mae)),
        interval(scores.skill),
        percent(scores.no_change_skill, signed=True),
        interval(scores.quantile_skill),
        percent(scores.coverage),
    ]


def print_sweep(sweep: Sweep) -> None:
    _print_trials(sweep)
    _plot_trials(sweep)
    winner, *others = ranked = [trial for trial in sweep.trials if trial.mean]
    results.print(
        f"\nThe score is {sweep.metric} over that of no-change, on the {sweep.count:,} origins of "
        f"{sweep.on} that all trials share. Lower is better."
    )
    results.print(f"Trial {winner.number} wins: {_settings(winner.settings)}.")
    worst = max(seed.score for seed in winner.seeds)
    if len(winner.seeds) > 1 and others and worst >= min(seed.score for seed in others[0].seeds):
        results.print(f"Its seeds overlap with those of trial {others[0].number}: it may be luck.")
    for trial in sweep.trials[len(ranked) :]:
        results.print(f"Trial {trial.number} failed ({_settings(trial.settings)}). {trial.error}")


def _print_trials(sweep: Sweep) -> None:
    table = new_table(
        "trial", "settings", "score", "skill over\nno-change", "gap %", "constant %", "L2 %"
    )
    for trial in sweep.trials:
        cells, mean = ["failed"], trial.mean
        if mean:
            cells = [f"{mean.score:.4f}", percent(mean.skill, signed=True)]
            cells += [f"{x:z.1f}" for x in (mean.gap, mean.baseline_gap, mean.penalty_share)]
        table.add_row(str(trial.number), _settings(trial.settings, short=True), *cells)
    results.print(table)


def _plot_trials(sweep: Sweep) -> None:
    """A dot for each seed's score, and a line through a trial's seeds."""
    rows = {
        f"trial {trial.number}": [seed.score for seed in trial.seeds]
        for trial in sweep.trials
        if trial.seeds
    } | {sweep.baseline: [sweep.baseline_score]}
    every = [score for scores in rows.values() for score in scores]
    for name, scores in rows.items():
        places = [_place(score, every, PLOT_WIDTH) for score in scores]
        line = "".join(
            "o" if at in places else "-" if min(places) < at < max(places) else " "
            for at in range(PLOT_WIDTH)
        )
        span = f"{min(scores):.4f}" + f" to {max(scores):.4f}" * (len(scores) > 1)
        results.print(f"{name:<10}|{line}| {span}", soft_wrap=True)


def _settings(settings: dict[str, Any], *, short: bool = False) -> str:
    """`short` gives a line for each, and drops the tables from keys that stay distinct."""
    ends = [key.rpartition(".")[2] for key in settings]
    keys = ends if short and len(set(ends)) == len(ends) else list(settings)
    values = (json.dumps(value, default=str, ensure_ascii=False) for value in settings.values())
    return ("\n" if short else ", ").join(map("{}={}".format, keys, values))


def _place(value: float, among: Sequence[float], places: int) -> int:
    low, high = min(among), max(among)
    return round((value - low) / (high - low) * (places - 1)) if high > low else 0
