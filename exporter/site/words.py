"""Numbers, times and spans as the page writes them."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pastcast.clock import DAY, SPANS, Clock
from pastcast.formats.manifest import Evaluation, Manifest
from pastcast.judge import SMALLEST_SKILL, hardest
from pastcast.wording import (
    BASELINES,
    LEAST_COVERAGE,
    caveats,
    counted,
    decimals_to_show,
    direction,
    listed,
    plural,
)

# Templates reach these through this module too.
__all__ = ["BASELINES", "caveats", "counted", "direction", "listed", "plural"]

RAW = "network, raw"  # the overlay of a forecast before shrinkage, as in site/app/view.ts
MISSING = "–"
KINDS = {"blend": "a blend of models", "pretrained": "a pretrained network"}


def number(value: float | None, digits: int = 4, *, signed: bool = False) -> str:
    """To some significant digits, written out in full from a billionth to a trillion."""
    if value is None or not math.isfinite(value):
        return MISSING
    if value == 0:
        return "0"
    sign = "+" if signed else ""
    magnitude = math.floor(math.log10(abs(value)))
    if -9 <= magnitude < 12:
        text = f"{value:{sign},.{max(0, digits - 1 - magnitude)}f}"
    else:
        text = f"{value:{sign}.{digits - 1}e}"
    return text.replace("-", "−")


def percent(share: float | None, decimals: int = 1, *, signed: bool = False) -> str:
    """A signed one gets more decimals where rounding would hide its sign."""
    if share is None:
        return MISSING
    decimals = decimals_to_show(share, decimals) if signed else decimals
    signed = signed and round(share, decimals + 2) != 0
    return f"{share:{'+' * signed}z,.{decimals}%}".replace("-", "−")


def fixed(value: float | None, decimals: int = 2) -> str:
    return MISSING if value is None else f"{value:z,.{decimals}f}".replace("-", "−")


def capitalised(text: str) -> str:
    """Jinja's own filter would make "Sku" of "SKU"."""
    return text[:1].upper() + text[1:]


def file_size(size: int) -> str:
    return f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{math.ceil(size / 1e3)} kB"


def steps(clock: Clock, count: int) -> str:
    """`count` rows as a span of time."""
    if clock.months:
        return counted(count * clock.months, "month")
    if len(clock.month_days) == 2:
        return counted(count, "half-month") if count % 2 else counted(count // 2, "month")
    if clock.month_days:
        return counted(count, "step")
    if clock.kind == "sessions" and clock.step == DAY:
        return counted(count, "trading day")
    span = count * clock.step
    for noun, size in SPANS.items():
        if clock.kind != "steps" and span % size == 0 and (span > size or size <= clock.step):
            return counted(span // size, noun)
    return counted(count, "step")


def day(clock: Clock, time: int) -> str:
    if clock.kind == "steps":
        return f"step {time:,}"
    return _date(clock, clock.local(np.array([time]))[0])


def _date(clock: Clock, stamp: pd.Timestamp) -> str:
    """No finer than the data's step. `site/app/clock.ts` writes the same."""
    if clock.months >= 12:
        return str(stamp.year)
    if clock.months == 3:
        return f"Q{stamp.quarter} {stamp.year}"
    return f"{stamp:%b %Y}" if clock.months else f"{stamp.day} {stamp:%b %Y}"


def period(clock: Clock, start: int, end: int) -> str:
    """`end` is exclusive."""
    last = end - 1
    if clock.months and end % DAY == 0 and pd.Timestamp(end, unit="us").is_month_end:
        # The row dated `end` stands for the months before it too.
        last = (pd.Timestamp(end, unit="us") - pd.DateOffset(months=clock.months)).value // 1000
    return " to ".join(dict.fromkeys([day(clock, start), day(clock, last)]))


def tested(run: Manifest) -> str:
    """The times that were scored."""
    if run.scope is None:
        return period(run.clock, run.periods.test_start, run.periods.test_end)
    return " to ".join(dict.fromkeys(day(run.clock, x) for x in (run.scope.first, run.scope.last)))


def role(run: Manifest, name: str) -> str:
    """What a model is, in a few words."""
    model = run.models[name]
    if model.network is None:
        return "a rival" if model.rival else BASELINES.get(name, "a baseline")
    chosen = "the model, chosen on validation" * (name == run.headline)
    return chosen or KINDS.get(model.network.kind, "")


def verdict(run: Manifest, name: str) -> tuple[str, str]:
    """A network's result, and its error beside that of the page's one baseline."""
    model = run.models[name]
    who, skill = "The model" if name == run.headline else name, model.test.skill
    lead = {
        "better": f"{who} beats the simple methods.",
        "worse": f"{who} loses to a simple method.",
    }.get(model.verdict or "", f"{who} is not clearly better than a simple method.")
    baseline = run.point_baseline
    baseline += f" ({BASELINES[baseline]})" if baseline in BASELINES else ""
    if skill.value is None:
        return lead, f"{capitalised(baseline)} made no error at all."
    if skill.low is None and model.verdict == "inconclusive":
        lead = f"{who} was tested on too few rows to judge."
    size, doubt = "about the same as", ""
    if abs(skill.value) > SMALLEST_SKILL:
        size = f"{percent(abs(skill.value))} {'lower' if skill.value > 0 else 'higher'} than"
        doubt = ", which may be chance" * (skill.verdict == "inconclusive")
    # The verdict also answers to the other baselines.
    if model.verdict == "worse" != skill.verdict:
        doubt = ", but another does better"
    elif skill.verdict == "better" != model.verdict:
        doubt = ", but a second comparison is closer"
    return lead, f"Its error is {size} that of {baseline}{doubt}."


def evidence(sentence: str) -> str:
    """A stored verdict without its lead. Its "best" baseline need not be the page's."""
    figures = capitalised(sentence.partition(": ")[2])
    return figures.replace(", the best simple method,", ", which did best in the test,")


def band_verdict(scores: Evaluation) -> str:
    if scores.coverage is not None and scores.coverage < LEAST_COVERAGE:
        return "too narrow"
    skills = scores.quantiles_against.values() or filter(None, [scores.quantile_skill])
    return hardest(skills).verdict if scores.quantile_skill else ""


def moment(clock: Clock, label: str | int | None) -> str:
    """A time of the audit, in the data's time zone."""
    if label is None or clock.kind == "steps":
        return "" if label is None else f"step {label}"
    stamp = pd.Timestamp(label)
    if stamp.tzinfo is None:
        return _date(clock, stamp)
    stamp = stamp.tz_convert(clock.timezone)
    return f"{stamp.day} {stamp:%b %Y, %H:%M}"


def settings(changes: dict[str, Any]) -> str:
    """A trial's settings, with each path cut to its file name."""
    shown = {
        key: Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value
        for key, value in changes.items()
    }
    return ", ".join(f"{key} = {value}" for key, value in shown.items())


def error_units(units: list[str]) -> str:
    """A sentence on the units of pooled errors, from each target's."""
    if len(set(units)) > 1:
        return "The targets have different units, so pooled errors have none."
    return units[0] and f"Errors are in {units[0]}."


def subject(run: Manifest) -> str:
    """What is forecast, in a line."""
    plan = run.plan
    what = listed(plan.targets, "target")
    if len(run.instruments) > 1:
        what += f" of {listed(run.scored_series, run.series_noun)}"
    if len(run.clock.month_days) == 2:
        what += " twice a month"
    if plan.lookahead is not None:
        return f"Forecasting {what}, known {steps(run.clock, plan.lookahead)} later"
    reach = "up to " if plan.horizon > 1 else ""
    return f"Forecasting {what}, {reach}{steps(run.clock, plan.horizon)} ahead"


FILTERS: dict[str, Callable[..., str]] = {
    function.__name__: function
    for function in (number, percent, fixed, counted, plural, capitalised, file_size)
}
