"""A run's results, for the terminal and as JSON."""

from typing import Any

from rich import box
from rich.table import Table

from pastcast.formats.manifest import Manifest, ModelRecord, Skill
from pastcast.terminal import results
from pastcast.wording import caveats, decimals_to_show, direction


def report_json(manifest: Manifest) -> dict[str, Any]:
    label = manifest.clock.spell
    shared = {"title", "headline", "point_baseline", "interval_baseline", "looks", "plan", "groups"}
    shared |= {"fingerprint", "device", "scored_every", "sampled_series", "imported_caveats"}
    scope = manifest.scope
    return manifest.model_dump(mode="json", include=shared) | {
        "scope": scope and dict(scope) | {"first": label(scope.first), "last": label(scope.last)},
        "periods": {name: label(time) for name, time in manifest.periods},
        "models": {name: _model_json(model) for name, model in manifest.models.items()},
    }


def _model_json(model: ModelRecord) -> dict[str, Any]:
    scores = model.model_dump(mode="json", include={"validation", "test"})
    verdict = {"baseline": False, "verdict": model.verdict, "sentence": model.sentence}
    if model.rival:
        return verdict | scores | {"rival": model.rival.model_dump(mode="json")}
    if model.network is None:
        return {"baseline": True} | scores
    return verdict | scores | model.network.model_dump(mode="json", exclude={"layers"})


def print_summary(manifest: Manifest) -> None:
    """The verdict, and then each model's test scores."""
    for name in (manifest.headline, *manifest.rivals):
        results.print(manifest.models[name].sentence)
    if manifest.looks > 1:
        results.print(f"{manifest.looks} configurations have been scored on this test period.")
    count = manifest.models[manifest.headline].test.count
    table = new_table("model", "MAE", "RMSE", "MAPE %", "bias", "skill", "pinball", "90% band")
    for name, model in manifest.models.items():
        test = model.test
        table.add_row(
            name + " *" * (test.count < count),
            *map(figure, (test.mae, test.rmse, test.mape)),
            figure(test.bias, digits=2),
            percent(test.skill.value, signed=True),
            figure(test.pinball),
            percent(test.coverage),
        )
    results.print(table)
    unit = " Pinball is in basis points." if manifest.plan.logarithmic else ""
    results.print(
        f"The model is {manifest.headline}, with {count:,} test forecasts. Skill is against "
        f"{manifest.point_baseline}, the best baseline on validation data.{unit}"
    )
    if any(model.test.count < count for model in manifest.models.values()):
        results.print("* On fewer rows, so only its skill compares with the others'.")
    for caveat in (*caveats(manifest), *manifest.imported_caveats):
        results.print(caveat)


def print_details(manifest: Manifest) -> None:
    """Each network's verdicts, and the scores that the summary leaves out."""
    table = new_table("network", "verdict", "skill", "band skill", "MASE", "width", "direction")
    for name in manifest.networks:
        test = manifest.models[name].test
        table.add_row(
            name,
            manifest.models[name].verdict,
            interval(test.skill),
            interval(test.quantile_skill),
            figure(test.mase),
            figure(test.width),
            percent(test.direction.hit_rate),
        )
    results.print(table)
    test = manifest.models[manifest.headline].test
    results.print(direction(manifest.headline, test.direction))
    if len(test.mae_by_step) > 1:
        shown = sorted({round(i * (len(test.mae_by_step) - 1) / 5) for i in range(6)})
        table = new_table("MAE at step", *(str(step + 1) for step in shown))
        for name in (manifest.headline, manifest.point_baseline):
            errors = manifest.models[name].test.mae_by_step
            table.add_row(name, *(figure(errors[step]) for step in shown))
        results.print(table)
    if len(test.by_target) > 1:
        table = new_table("target", "MAE", "MSE", "Pearson", "pinball", "90% band")
        for name, scores in test.by_target.items():
            figures = map(figure, (scores.mae, scores.mse, scores.pearson, scores.pinball))
            table.add_row(name, *figures, percent(scores.coverage))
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
    if share is None:
        return "-"
    return f"{share:{'+' * signed}z.{decimals_to_show(share) if signed else 1}%}"


def interval(skill: Skill | None) -> str:
    if skill is None:
        return "-"
    ends = (percent(end, signed=True) for end in (skill.low, skill.high))
    return percent(skill.value, signed=True) + f" ({' to '.join(ends)})" * (skill.low is not None)
