"""A run's results, for the terminal and as JSON."""

from typing import Any

from rich import box
from rich.table import Table

from pastcast.formats.manifest import Manifest, ModelRecord, Skill
from pastcast.terminal import results


def report_json(manifest: Manifest) -> dict[str, Any]:
    label = manifest.clock.spell
    shared = {"title", "headline", "point_baseline", "interval_baseline", "looks", "plan", "groups"}
    return manifest.model_dump(mode="json", include=shared | {"fingerprint", "device"}) | {
        "periods": {name: label(time) for name, time in manifest.periods},
        "models": {name: _model_json(model) for name, model in manifest.models.items()},
    }


def _model_json(model: ModelRecord) -> dict[str, Any]:
    scores = model.model_dump(mode="json", include={"validation", "test"})
    if model.network is None:
        return {"baseline": True} | scores
    verdict = {"baseline": False, "verdict": model.test.skill.verdict, "sentence": model.sentence}
    return verdict | scores | model.network.model_dump(mode="json", exclude={"layers"})


def print_summary(manifest: Manifest) -> None:
    """The verdict, and then each model's test scores."""
    results.print(manifest.models[manifest.headline].sentence)
    if manifest.looks > 1:
        results.print(f"{manifest.looks} configurations have been scored on this test period.")
    table = new_table("model", "MAE", "RMSE", "MAPE %", "bias", "skill", "pinball", "90% band")
    for name, model in manifest.models.items():
        test = model.test
        table.add_row(
            name,
            *map(figure, (test.mae, test.rmse, test.mape)),
            figure(test.bias, digits=2),
            percent(test.skill.value, signed=True),
            figure(test.pinball),
            percent(test.coverage),
        )
    results.print(table)
    count = manifest.models[manifest.headline].test.count
    unit = " Pinball is in basis points." if manifest.plan.logarithmic else ""
    results.print(
        f"{count:,} test forecasts. Skill is against {manifest.point_baseline}, "
        f"the best baseline on validation data.{unit}"
    )


def print_details(manifest: Manifest) -> None:
    """Each network's verdicts, and the scores that the summary leaves out."""
    table = new_table("network", "verdict", "skill", "spread", "MASE", "width", "direction")
    for name in manifest.networks:
        test = manifest.models[name].test
        table.add_row(
            name,
            test.skill.verdict,
            interval(test.skill),
            interval(test.quantile_skill),
            figure(test.mase),
            figure(test.width),
            percent(test.direction.hit_rate),
        )
    results.print(table)
    test = manifest.models[manifest.headline].test
    results.print(f"Direction leaves out {test.direction.flat_outcomes:,} flat outcomes.")
    if len(test.mae_by_step) > 1:
        shown = sorted({round(i * (len(test.mae_by_step) - 1) / 5) for i in range(6)})
        table = new_table("MAE at step", *(str(step + 1) for step in shown))
        for name in (manifest.headline, manifest.point_baseline):
            errors = manifest.models[name].test.mae_by_step
            table.add_row(name, *(figure(errors[step]) for step in shown))
        results.print(table)
    if len(test.by_target) > 1:
        table = new_table("target", "MAE", "MSE", "Pearson", "pinball", "90% band")
        for name, own in test.by_target.items():
            figures = map(figure, (own.mae, own.mse, own.pearson, own.pinball))
            table.add_row(name, *figures, percent(own.coverage))
        results.print(table)


def new_table(first: str, *others: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column(first, overflow="fold")
    for name in others:
        table.add_column(name, justify="right", overflow="fold")
    return table


def figure(value: float | None, *, digits: int = 4) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value:z.{digits}g}"


def percent(share: float | None, *, signed: bool = False) -> str:
    return "-" if share is None else f"{share:{'+' * signed}z.1%}"


def interval(skill: Skill | None) -> str:
    if skill is None:
        return "-"
    margin = None if skill.low is None or skill.value is None else skill.value - skill.low
    return percent(skill.value, signed=True) + ("" if margin is None else f" ±{margin:.1%}")
