"""The inputs of each row of a window. A feature is one function and one entry in `FEATURES`."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from operator import add

from pastcast.errors import UserError
from pastcast.trainer.features import calendar
from pastcast.trainer.features.calendar import Named
from pastcast.trainer.features.describing import CALENDAR, Reading, bounded
from pastcast.trainer.features.expressions import Expression, apply, asinh, log, observed, where
from pastcast.trainer.features.signals import FAST_HALF_LIFE, Signals, Target

AVERAGE_ROWS, RSI_ROWS = 20, 14


def _each(signals: Signals, suffix: str, make: Callable[[Target], Expression]) -> Named:
    return {f"{target.name} {suffix}".strip(): make(target) for target in signals.targets}


def _ratio(values: Expression, size: Expression) -> Expression:
    """0 where the size is."""
    return where(size > 0, values / size, 0)


def _target(signals: Signals) -> Named:
    if signals.transform.from_last_value:
        return _each(signals, "", lambda y: signals.scaled(y.name, signals.column(y.name)))
    return _each(signals, "", lambda y: y.framed(y.values))


def _column_change(signals: Signals, name: str) -> Expression:
    change = signals.column(name) - signals.column(name).lag(1)
    return asinh(_ratio(change, abs(change).smoothed(FAST_HALF_LIFE)))


def _return(target: Target) -> Expression:
    return asinh(target.changes / target.volatility)


def _ticks(signals: Signals) -> Named:
    """Tells a flat bar, and a bounce between bid and ask, from a real move."""
    directions = _each(signals, "direction", lambda y: apply("sign", y.changes))
    return directions | _each(
        signals, "move size", lambda y: log(y.moves / y.volatility + 0.01) / 2
    )


def _volatility_ratio(target: Target, half_life: float) -> Expression:
    return 2 * log(target.moves.smoothed(half_life) / target.volatility + 0.05)


def _volatility(signals: Signals) -> Named:
    return {
        f"{target.name} volatility {life}": _volatility_ratio(target, life)
        for life in (3, 100, 1000)
        for target in signals.targets
    }


def _volatility_level(signals: Signals) -> Named:
    suffix = "volatility level"
    return _each(signals, suffix, lambda y: signals.scaled(f"{y.name} {suffix}", log(y.volatility)))


def _trend(signals: Signals) -> Named:
    def distance(target: Target, rows: int, statistic: str) -> Expression:
        level = target.values.rolling(rows, statistic)
        change = signals.transform.change(level, since=target.values)
        return asinh(change / target.volatility / math.sqrt(rows))

    return {
        f"{target.name} {statistic} of {rows}": distance(target, rows, statistic)
        for rows, statistic in ((5, "mean"), (200, "mean"), (60, "max"))
        for target in signals.targets
    }


def _market(signals: Signals) -> Named:
    """What all the series did at the same time, in their first target."""
    alone = _return(signals.targets[0]).or_else(0)
    market = alone.across_series()
    together, size, market_size = (
        (a * b).smoothed(100) for a, b in ((alone, market), (alone, alone), (market, market))
    )
    ranges = _range(signals) if signals.has_range else {}
    return {
        **{f"market {name}": values.across_series() for name, values in ranges.items()},
        "market return": market,
        "market move": abs(alone).across_series() - 0.8,
        "market volatility": _volatility_ratio(signals.targets[0], 3).across_series(),
        "market correlation": together / apply("sqrt", size * market_size + 1e-9),
    }


def _from_close(signals: Signals, role: str) -> Expression:
    """How far a price lies from the close, in recent changes of the close."""
    close = signals.close
    return signals.transform.change(signals.role(role), since=close.values) / close.volatility


def _price(signals: Signals, role: str) -> Named:
    if signals.transform.from_last_value:
        return {role: asinh(_from_close(signals, role))}
    return {role: signals.scaled(f"the {role}", signals.role(role))}


def _range(signals: Signals) -> Named:
    above, below = _from_close(signals, "high"), _from_close(signals, "low")
    span, volatility = apply("maximum", above - below, 0), signals.targets[0].volatility
    recent = (apply("minimum", span, 50) * volatility).smoothed(10) / volatility
    return {
        "range": log(span + 0.05) / 2,
        "recent range": 2 * log(recent + 0.05),
        "close in range": _ratio(0 - (above + below), span).clip(-1, 1),
    }


def _true_range(signals: Signals) -> Named:
    ranges = signals.true_ranges(needed_by="The feature true-range")
    # A bar's true range is about 1.6 times the size of its change.
    return {
        f"true range {life}": 2 * log(ranges.smoothed(life) / signals.close.volatility / 1.6 + 0.05)
        for life in (1.5, 5, 40, 250)
    }


def _log_volume(signals: Signals) -> Expression:
    return apply("log1p", apply("maximum", signals.role("volume"), 0))


def _volume(signals: Signals) -> Named:
    return {"log volume": signals.scaled("log volume", _log_volume(signals))}


def _relative_volume(signals: Signals) -> Named:
    volume = _log_volume(signals)
    recent, usual = volume.smoothed(20), volume.smoothed(1000)
    return {"relative volume": volume - recent, "recent volume": recent - usual}


def _moving_average(target: Target) -> Expression:
    average = target.framed(target.values.rolling(AVERAGE_ROWS, "mean"))
    return asinh(average / 3) if target.signals.transform.from_last_value else average


def _rsi(target: Target) -> Expression:
    """Wilder's relative strength index, from -1 to 1 in place of 0 to 100."""
    half_life = math.log(0.5) / math.log(1 - 1 / RSI_ROWS)
    net = (apply("sign", target.changes) * target.moves).smoothed(half_life)
    return net / target.safe(target.moves.smoothed(half_life))


def _seasons(signals: Signals) -> Named:
    """What the origin, and a few of the steps ahead, held one season earlier."""
    steps = {math.ceil(share * signals.plan.horizon) for share in (0, 1e-9, 0.25, 0.5, 0.75, 1)}
    return {
        f"{target.name} {lag} rows ago": target.framed(target.values.lag(lag))
        for season in signals.plan.seasons
        for lag in sorted({-step % season or season for step in steps})
        for target in signals.targets
    }


def _filled(signals: Signals) -> Named:
    return {"filled": reduce(add, [observed(y.number) for y in signals.targets]).equals(0)}


@dataclass(frozen=True)
class Feature:
    group: str  # what the page calls its inputs
    build: Callable[[Signals], Named]
    reads_targets: bool = True  # and so cannot serve a label


FEATURES = {
    "target": Feature("recent values", _target),
    "returns": Feature("recent changes", partial(_each, suffix="return", make=_return)),
    "ticks": Feature("recent changes", _ticks),
    "volatility": Feature("volatility", _volatility),
    "volatility-level": Feature("volatility", _volatility_level),
    "trend": Feature("the trend", _trend),
    "market": Feature("the other series", _market),
    "open": Feature("the bars' shapes", partial(_price, role="open")),
    "high": Feature("the bars' shapes", partial(_price, role="high")),
    "low": Feature("the bars' shapes", partial(_price, role="low")),
    "range": Feature("the bars' shapes", _range),
    "true-range": Feature("volatility", _true_range),
    "volume": Feature("volume", _volume, reads_targets=False),
    "relative-volume": Feature("volume", _relative_volume, reads_targets=False),
    "moving-average": Feature(
        "the trend", partial(_each, suffix="moving average", make=_moving_average)
    ),
    "rsi": Feature("the trend", partial(_each, suffix="RSI", make=_rsi)),
    "seasons": Feature("earlier seasons", _seasons),
    "filled": Feature("missing rows", _filled),
    "hour": Feature(CALENDAR, calendar.hour, reads_targets=False),
    "weekday": Feature(CALENDAR, calendar.weekday, reads_targets=False),
    "month": Feature(CALENDAR, calendar.month, reads_targets=False),
    "year": Feature(CALENDAR, calendar.year, reads_targets=False),
    "minute": Feature(CALENDAR, calendar.minute, reads_targets=False),
    "days-ahead": Feature(CALENDAR, calendar.days_ahead, reads_targets=False),
}


def window_inputs(signals: Signals, covariates: list[Reading]) -> list[Reading]:
    """The plan's features and columns, and then the known and static covariates' own rows."""
    plan = signals.plan
    readings = [
        Reading(name, values, FEATURES[feature].group)
        for feature in plan.features
        for name, values in FEATURES[feature].build(signals).items()
    ]
    readings += [Reading(x, signals.scaled(x, signals.column(x)), x) for x in plan.columns]
    readings += [Reading(f"{x} change", _column_change(signals, x), x) for x in plan.column_changes]
    inputs: dict[str, Reading] = {}
    for reading in [*readings, *covariates]:
        name = f"{reading.name} ({len(inputs)})" if reading.name in inputs else reading.name
        values = apply(signals.transform.precision, bounded(reading.values))
        inputs[name] = Reading(name, values, reading.group)
    if not inputs:
        raise UserError("forecast.features gives no input for this data. Add a feature.")
    return list(inputs.values())
