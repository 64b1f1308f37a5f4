"""A network's result in plain words."""

from pastcast.formats.manifest import Evaluation, Skill


def sentence(name: str, test: Evaluation) -> str:
    """The verdict comes first, before a colon."""
    lead = {
        "better": f"{name} beats the best simple forecast",
        "inconclusive": f"{name} shows no detectable skill",
        "worse": f"{name} is worse than a simple forecast",
    }[test.skill.verdict]
    parts = [f"{lead}: its error is {_compared(test.skill)}."]
    if test.delayed_copy:
        steps = f"{test.delayed_copy} step{'s' * (test.delayed_copy > 1)}"
        parts.append(
            f"Its point forecast is little more than a delayed copy of the series, {steps} late."
        )
    if bands := test.quantile_skill:
        how = f"{abs(bands.value):.1%} " if bands.value else ""
        how += f"{bands.verdict} than"
        if bands.verdict == "inconclusive":
            how = "not detectably different from"
        parts.append(f"Its forecast of the spread is {how} that of {bands.baseline}.")
    return " ".join(parts)


def _compared(skill: Skill) -> str:
    if skill.value is None:
        return f"set against that of {skill.baseline}, which made none"
    if round(skill.value, 3) == 0:
        size = f"the same as that of {skill.baseline}"
    else:
        way = "lower" if skill.value > 0 else "higher"
        size = f"{abs(skill.value):.1%} {way} than that of {skill.baseline}"
    if skill.low is None or skill.high is None:
        return f"{size}, on too few rows for an interval"
    if round(skill.low, 3) == round(skill.high, 3) == 0:
        return size
    return f"{size} (95% interval for the skill: {skill.low:+z.1%} to {skill.high:+z.1%})"
