"""The verdict on a model, and its sentences. Each leads with its result, before a colon."""

from collections.abc import Mapping

from pastcast.formats.manifest import (
    NO_CHANGE,
    Evaluation,
    ModelRecord,
    Rival,
    Scope,
    Skill,
    Verdict,
)
from pastcast.judge import SMALLEST_SKILL, hardest
from pastcast.wording import BASELINES, LEAST_COVERAGE, counted, decimals_to_show

HEADLINE = "The model"
NOTABLE_SKILL = 0.02
ALL_BUT_A_FEW = 0.99


def with_verdict(
    name: str, model: ModelRecord, baselines: Mapping[str, ModelRecord], *, headline: str
) -> ModelRecord:
    errors = {baseline: record.test.mae for baseline, record in baselines.items()}
    text = sentence(HEADLINE if name == headline else name, model.test, errors)
    return model.model_copy(update={"verdict": verdict_of(model.test, errors), "sentence": text})


def verdict_of(test: Evaluation, errors: Mapping[str, float]) -> Verdict:
    """Against the hardest baseline. `errors` are the baselines' MAEs on the same rows."""
    return _deciding(test, errors).verdict


def _deciding(test: Evaluation, errors: Mapping[str, float]) -> Skill:
    return hardest(settled(x, test.mae, errors[x.baseline]) for x in test.against.values())


def settled(skill: Skill, mae: float, other_mae: float) -> Skill:
    """Skill counts series alike, and the pooled MAE does not. A verdict needs them to agree."""
    if _mae_disagrees(skill, mae, other_mae):
        return skill.model_copy(update={"verdict": "inconclusive"})
    return skill


def _mae_disagrees(skill: Skill, mae: float, other_mae: float) -> bool:
    return abs(skill.value or 0) > SMALLEST_SKILL and (skill.value or 0) * (other_mae - mae) <= 0


def sentence(subject: str, test: Evaluation, errors: Mapping[str, float]) -> str:
    """Against doing nothing, then against the best other method, and then the bands."""
    deciding = _deciding(test, errors)
    idle = settled(test.against[NO_CHANGE], test.mae, errors[NO_CHANGE])
    is_flat = test.direction.flat_forecasts >= ALL_BUT_A_FEW * test.count
    lead = _lead(subject, deciding, idle, test, is_alone=len(errors) == 1)
    rest = [skill for name, skill in test.against.items() if name != NO_CHANGE]
    # One interval is enough where the closer contest is with another method.
    is_plain = idle.verdict == "better" and deciding.baseline != NO_CHANGE
    against_idle = f"its error is {_compared(idle, 'repeating the last value', brief=is_plain)}"
    against_idle += _mae_clause(idle, test.mae, errors[NO_CHANGE])
    if test.direction.flat_forecasts == test.count:
        against_idle = "its forecasts only repeat the last value"
    elif is_flat:
        against_idle = f"nearly all its forecasts repeat the last value, and {against_idle}"
    parts = [f"{lead}: {against_idle}."]
    if rest:
        other = hardest(settled(x, test.mae, errors[x.baseline]) for x in rest)
        parts.append(
            f"Against {plainly(other.baseline)}, {_standing(other, test)}, its error is "
            f"{_compared(other)}{_mae_clause(other, test.mae, errors[other.baseline])}."
        )
    if deciding.across_series:
        parts.append(
            "The period is short, so intervals compare series, and may not hold at other times."
        )
    if test.delayed_copy and not is_flat:
        steps = counted(test.delayed_copy, "step")
        parts.append(
            f"Its forecast is little more than a delayed copy of the series, {steps} late."
        )
    return " ".join([*parts, *_bands(test)])


def from_stored_scores(test: Evaluation, baselines: Mapping[str, Evaluation]) -> Evaluation:
    """For a run that was judged against one baseline alone. Ratios follow from the stored skills,
    but intervals do not. So a baseline that did better leaves the verdict open, and no more.
    """

    def against(mine: Skill | None, theirs: Mapping[str, Skill | None]) -> dict[str, Skill]:
        if mine is None:
            return {}
        skills = {mine.baseline: mine}
        for name, other in theirs.items():
            if other and other.value is not None and other.value < 1 and mine.value is not None:
                value = 1 - (1 - mine.value) / (1 - other.value)
                holds = mine.verdict == "better" and value >= mine.value
                if name == NO_CHANGE or not holds:
                    verdict: Verdict = "better" if holds else "inconclusive"
                    derived = Skill(
                        baseline=name, value=value, low=None, high=None, verdict=verdict
                    )
                    skills.setdefault(name, derived)
        return skills

    points = against(test.skill, {name: x.skill for name, x in baselines.items()})
    unknown = Skill(baseline=NO_CHANGE, value=None, low=None, high=None, verdict="inconclusive")
    bands = against(test.quantile_skill, {name: x.quantile_skill for name, x in baselines.items()})
    return test.model_copy(
        update={"against": {NO_CHANGE: unknown} | points, "quantiles_against": bands}
    )


def plainly(baseline: str) -> str:
    return f"{BASELINES[baseline]} ({baseline})" if baseline in BASELINES else baseline


def _lead(subject: str, deciding: Skill, idle: Skill, test: Evaluation, *, is_alone: bool) -> str:
    is_testable = test.skill.low is not None or test.skill.value is None
    if not is_testable and deciding.verdict == "inconclusive":
        return f"{subject} was tested on too few rows to judge"
    if deciding.verdict == "better":
        return f"{subject} beats {'doing nothing' if is_alone else 'every simple method'}"
    if idle.verdict == "worse":
        return f"{subject} is worse than doing nothing"
    if deciding.verdict == "worse":
        if idle.verdict == "better":
            return f"{subject} beats doing nothing, but a simple method does better"
        return f"{subject} is worse than a simple method"
    is_behind = (deciding.value or 0) < -NOTABLE_SKILL
    if idle.verdict == "better":
        standing = (
            "may trail a simple method"
            if is_behind
            else "is not clearly ahead of the best simple method"
        )
        return f"{subject} beats doing nothing, but {standing}"
    if is_behind:
        ahead = "doing nothing" if deciding.baseline == NO_CHANGE else "a simple method"
        return f"{subject} may trail {ahead}, but this test cannot be sure"
    if idle.low is None and (idle.value or 0) > SMALLEST_SKILL:
        return f"{subject} is not clearly ahead of the simple methods"
    if (idle.value or 0) > NOTABLE_SKILL:
        return f"{subject} may beat doing nothing, but this test cannot be sure"
    return f"{subject} does no better than doing nothing, as far as this test can tell"


def _standing(other: Skill, test: Evaluation) -> str:
    """Only what the figures support: a baseline may decide the verdict without being the best."""
    lowest = min(round(skill.value or 0, 4) for skill in test.against.values())
    if round(other.value or 0, 4) == lowest:
        return "the best simple method"
    return "another simple method"


def _compared(skill: Skill, than: str = "", *, brief: bool = False) -> str:
    if skill.value is None:
        if skill.verdict == "worse":
            return f"higher, since {than or 'that'} made none"
        return "zero too" if not than else f"zero, like {than}"
    if abs(skill.value) <= SMALLEST_SKILL:
        size = "about the same" + (than and f" as {than}")
    else:
        size = _way(skill.value) + (than and f" than {than}")
    if brief or skill.low is None or skill.high is None or skill.high - skill.low < 1e-4:
        return size
    # The end nearer to no difference comes first.
    near, far = sorted((skill.low, skill.high), key=abs)
    ends = _way(near).split()[0] if near * far > 0 else _way(near), _way(far)
    return f"{size} (95% interval, {' to '.join(ends)})"


def _way(skill: float) -> str:
    return f"{abs(skill):,.{decimals_to_show(skill)}%} {'lower' if skill > 0 else 'higher'}"


def _mae_clause(skill: Skill, mae: float, other_mae: float) -> str:
    if not _mae_disagrees(skill, mae, other_mae):
        return ""
    return (
        f", but no {'lower' if (skill.value or 0) > 0 else 'higher'} where large series count more"
    )


def _bands(test: Evaluation) -> list[str]:
    if test.coverage is None:
        return []
    if test.coverage < LEAST_COVERAGE:
        return [f"Its 90% band was too narrow, and held only {test.coverage:.1%} of outcomes."]
    held = f"Its 90% band held {test.coverage:.1%} of outcomes"
    against = test.quantiles_against.values()
    if not against or (skill := hardest(against)).low is None:
        return [f"{held}."]
    how = f"{abs(skill.value or 0):,.1%} {skill.verdict} than"
    if skill.verdict == "inconclusive":
        return [f"{held}, and is not clearly better or worse than that of {skill.baseline}."]
    return [f"{held}, and its bands score {how} those of {skill.baseline}."]


def rival_sentence(name: str, rival: Rival, test: Evaluation, scope: Scope, horizon: int) -> str:
    """How the headline does against a rival, whose scores are `test`."""
    skill = settled(rival.headline_skill, rival.headline_mae, test.mae)
    lead = {
        "better": f"{HEADLINE} beats {name}",
        "inconclusive": f"{HEADLINE} is not clearly better or worse than {name}",
        "worse": f"{HEADLINE} loses to {name}",
    }[skill.verdict]
    if skill.low is None and skill.value is not None:
        lead = f"There are too few rows to judge the model against {name}"
    if rival.suspect:
        lead = f"{name} is too close to the outcome to be a real forecast"
    text = f"{lead}: the model's error is {_compared(skill)}"
    text += _mae_clause(skill, rival.headline_mae, test.mae)
    text += f", on the {counted(test.count, 'forecast')} that both made"
    if rival.origins < scope.origins:
        text += f", from {rival.origins:,} of the {scope.origins:,} starting points"
    if len(rival.steps) < horizon:
        first, last = rival.steps[0], rival.steps[-1]
        text += f", at step {first}" if first == last else f", at steps from {first} to {last}"
    return " ".join([f"{text}.", *rival.notes])
