"""A step in words."""

from pastcast.clock import DAY, SECOND, SPANS, Clock


def in_words(span: int) -> str:
    for name, unit in SPANS.items():
        if span % unit == 0:
            return f"{span // unit:,} {name}{'s' * (span != unit)}"
    return f"{span / SECOND:g} seconds"


def describe(clock: Clock) -> str:
    if clock.kind == "steps":
        return f"{clock.step:,}, in step numbers"
    if clock.months:
        return f"{clock.months} month{'s' * (clock.months > 1)}"
    if clock.month_days:
        return f"{'twice' if len(clock.month_days) == 2 else 'three times'} a month"
    if clock.step > DAY:
        return in_words(clock.step)
    pace = "in trading sessions" if clock.kind == "sessions" else "around the clock"
    return f"{in_words(clock.step)}, {pace}"
