"""Words that the terminal, the verdict and the page share."""

import re

from pastcast.formats.manifest import NO_CHANGE, Direction, Manifest, Skill

LEAST_COVERAGE = 0.8  # of a 90% band that deserves a word of praise
MOST_ROWS_UNSAID = 0.05  # the share of the test period that may go unscored without a word
# What a reader with no statistics would call each baseline.
BASELINES = {
    NO_CHANGE: "the last value",
    "seasonal-naive": "the value a season ago",
    "drift": "the average trend so far",
    "recent-median": "the median of recent values",
    "ets": "exponential smoothing",
    "theta": "smoothing with a trend",
    "ridge": "a linear regression",
    "boosted-trees": "many decision trees",
    "ewma": "recent volatility",
    "garch": "a volatility model",
}


def decimals_to_show(share: float, least: int = 1) -> int:
    """Of a percentage, so that rounding does not hide on which side of zero it lies."""
    return next((n for n in range(least, least + 3) if round(share, n + 2)), least)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else plural(noun)}"


def plural(noun: str) -> str:
    """A column may be named in the plural already."""
    if re.search(r"(ss|(?<!sk)us|x|ch|sh)$", noun):
        return f"{noun}es"
    if re.search(r"[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    return noun if noun.endswith("s") else f"{noun}s"


def listed(names: list[str], noun: str) -> str:
    """`a, b and c`, or a count where they are many."""
    if len(names) > 5:
        return counted(len(names), noun)
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def caveats(run: Manifest) -> list[str]:
    """What a reader would otherwise assume of the test, and be wrong about."""
    found, scope, noun = [], run.scope, run.series_noun
    if run.sampled_series:
        found.append(
            f"To save time, the models were trained and chosen on {run.sampled_series:,} of the "
            f"{counted(len(run.instruments), noun)}, drawn at random. The test is on all."
        )
    if run.scored_every > 1:
        found.append(
            "Scoring every origin would cost too much, so the test has one time in every "
            f"{run.scored_every}, the same for every model."
        )
    elif scope and scope.rows < (1 - MOST_ROWS_UNSAID) * scope.rows_in_period:
        found.append(
            f"Only {scope.rows:,} of the test period's {scope.rows_in_period:,} rows were scored. "
            "Gaps leave the others no full window or horizon, or they are not eligible."
        )
    if scope and scope.unscored:
        found.append(
            f"{len(run.scored_series):,} of {counted(len(run.instruments), noun)} could be scored, "
            f"and {listed(scope.unscored, noun)} could not."
        )
    if run.plan.known:
        found.append(
            f"The test took the file's {listed(run.plan.known, 'column')} as known ahead. "
            "If such values were measured afterwards, as weather is, that flatters the model."
        )
    return found


def overrides_sentence(name: str, skill: Skill, *, count: int, changed: int) -> str:
    rows = f"They differ on {changed:,} of the {counted(count, 'scored forecast')} that both have"
    if not changed or skill.value is None:
        return f"{name} did not beat the model. {rows}."
    size = f"{abs(skill.value):.1%} {'smaller' if skill.value > 0 else 'larger'}"
    found = f"{rows}, and the overrides' error on them all is {size}"
    if skill.low is None or skill.high is None:
        return f"It is too early to say whether {name} beats the model. {found}."
    verdict = {"better": "beat", "worse": "did worse than", "inconclusive": "did not clearly beat"}
    interval = f"95% interval of the gain: {skill.low:+z.1%} to {skill.high:+z.1%}"
    return f"{name} {verdict[skill.verdict]} the model. {found} ({interval})."


def direction(name: str, calls: Direction) -> str:
    """A hit rate means nothing until it is set beside always calling the same way."""
    text = f"{name} called no direction."
    if calls.hit_rate is not None:
        called = counted(calls.called, "call")
        text = f"{name} had the direction right in {calls.hit_rate:.1%} of {called}."
    if (up := calls.share_up) is not None:
        text += (
            f" Always saying {'up' if up >= 0.5 else 'down'} was right in {max(up, 1 - up):.1%}."
        )
    if calls.flat_outcomes or calls.flat_forecasts:
        text += (
            f" That leaves out {counted(calls.flat_outcomes, 'flat outcome')} and "
            f"{counted(calls.flat_forecasts, 'forecast')} of no change."
        )
    return text
