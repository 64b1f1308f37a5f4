"""What a network sees. A feature is one causal function and one entry in `FEATURES`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from pastcast.arrays import Array
from pastcast.errors import UserError
from pastcast.trainer import calendar_features as calendar
from pastcast.trainer.calendar_features import Columns
from pastcast.trainer.scaling import Scaling
from pastcast.trainer.series import FAST_HALF_LIFE, Series

LARGEST_INPUT = 20.0
AVERAGE_ROWS, RSI_ROWS = 20, 14


@dataclass(frozen=True)
class Context:
    series: Series
    scaling: Scaling
    anchor: Array  # [row, target]
    scale: Array  # [row, target]

    def each_target(self, label: str, values: Array) -> Columns:
        """values [row, target]"""
        targets = self.series.plan.targets
        return {f"{name} {label}".strip(): values[:, k] for k, name in enumerate(targets)}

    def role(self, role: str) -> Array:
        """[row, 1]"""
        if role not in self.series.grid.roles:
            raise UserError(f"The data has no {role} column. Change forecast.features.")
        return self.series.column(self.series.grid.roles[role])

    def in_frame(self, values: Array) -> Array:
        """Values [row, target] in the units of the network's output."""
        framed: Array = self.series.change(values, since=self.anchor) / self.scale
        return framed

    def from_close(self, price: Array) -> Array:
        """How far a price [row, 1] lies from the close, in recent changes of the close."""
        series, close = self.series, self.series.grid.roles.get("close")
        k = series.plan.targets.index(close) if close in series.plan.targets else 0
        distance: Array = series.change(price, since=series.known[:, [k]])
        return np.asarray(distance / series.volatility[:, [k]])


def _target(context: Context) -> Columns:
    series = context.series
    if not series.plan.from_last_value:
        return context.each_target("", context.in_frame(series.known))
    return {name: _column(context, name)[name] for name in series.plan.targets}


def _column(context: Context, name: str) -> Columns:
    return {name: context.scaling.scaled(name, context.series.column(name))[:, 0]}


def _column_change(context: Context, name: str) -> Columns:
    series, values = context.series, context.series.column(name)
    change = values - series.lagged(values, 1)
    usual = series.smoothed(np.abs(change), FAST_HALF_LIFE)
    return {f"{name} change": np.arcsinh(change / np.where(usual > 0, usual, np.inf))[:, 0]}


def _returns(context: Context) -> Columns:
    series = context.series
    return context.each_target("return", np.arcsinh(series.changes / series.volatility))


def _ticks(context: Context) -> Columns:
    """Tells a flat bar, and a bounce between bid and ask, from a real move."""
    series = context.series
    size = np.log(series.moves / series.volatility + 0.01) / 2
    return context.each_target("direction", np.sign(series.changes)) | context.each_target(
        "move size", size
    )


def _volatility(context: Context) -> Columns:
    series = context.series
    columns: Columns = {}
    for life in (3, 100, 1000):
        ratio = series.smoothed(series.moves, life) / series.volatility
        columns |= context.each_target(f"volatility {life}", 2 * np.log(ratio + 0.05))
    return columns


def _volatility_level(context: Context) -> Columns:
    series, columns = context.series, {}
    for k, target in enumerate(series.plan.targets):
        name = f"{target} volatility level"
        columns[name] = context.scaling.scaled(name, np.log(series.volatility[:, [k]]))[:, 0]
    return columns


def _trend(context: Context) -> Columns:
    series = context.series
    columns: Columns = {}
    for rows, statistic in ((5, "mean"), (200, "mean"), (60, "max")):
        distance = series.change(series.rolling(series.known, rows, statistic), since=series.known)
        scaled = np.arcsinh(distance / series.volatility / np.sqrt(rows))
        columns |= context.each_target(f"{statistic} of {rows}", scaled)
    return columns


def _market(context: Context) -> Columns:
    """What all the instruments did at the same time, in their first target."""
    series = context.series
    moment = np.unique(series.grid.time, return_inverse=True)[1]
    # Whether a gap is filled depends on when it ends, so filled rows must not reach others.
    traded = series.grid.observed[:, 0]

    def mean(values: Array) -> Array:
        total = np.bincount(moment, np.nan_to_num(values) * traded)
        return np.asarray((total / np.maximum(np.bincount(moment, traded), 1))[moment])

    own = np.nan_to_num(next(iter(_returns(context).values())))
    market = mean(own)
    products = np.column_stack([own * market, own**2, market**2])
    together, own_size, market_size = series.smoothed(products, 100).T
    ranges = _range(context) if {"high", "low"} <= set(series.grid.roles) else {}
    return {
        **{f"market {name}": mean(values) for name, values in ranges.items()},
        "market return": market,
        "market move": mean(np.abs(own)) - 0.8,
        "market volatility": mean(next(iter(_volatility(context).values()))),
        "market correlation": together / np.sqrt(own_size * market_size + 1e-9),
    }


def _price(context: Context, role: str) -> Columns:
    price = context.role(role)
    if not context.series.plan.from_last_value:
        return {role: context.scaling.scaled(f"the {role}", price)[:, 0]}
    return {role: np.arcsinh(context.from_close(price))[:, 0]}


def _range(context: Context) -> Columns:
    above, below = (context.from_close(context.role(role)) for role in ("high", "low"))
    span = np.maximum(above - below, 0)
    volatility = context.series.volatility[:, :1]
    recent = context.series.smoothed(np.minimum(span, 50) * volatility, 10) / volatility
    return {
        "range": np.log(span + 0.05)[:, 0] / 2,
        "recent range": 2 * np.log(recent + 0.05)[:, 0],
        "close in range": (-(above + below) / np.where(span > 0, span, np.inf)).clip(-1, 1)[:, 0],
    }


def _true_range(context: Context) -> Columns:
    series = context.series
    ranges = series.true_ranges(needed_by="The feature true-range")
    # A bar's true range is about 1.6 times the size of its change.
    ratios = {life: series.smoothed(ranges, life) / series.volatility for life in (1.5, 5, 40, 250)}
    return {
        f"true range {life}": 2 * np.log(own[:, 0] / 1.6 + 0.05) for life, own in ratios.items()
    }


def _log_volume(context: Context) -> Array:
    logged: Array = np.log1p(np.maximum(context.role("volume"), 0))
    return logged


def _volume(context: Context) -> Columns:
    return {"log volume": context.scaling.scaled("log volume", _log_volume(context))[:, 0]}


def _relative_volume(context: Context) -> Columns:
    volume = _log_volume(context)
    recent, usual = (context.series.smoothed(volume, life) for life in (20, 1000))
    return {"relative volume": (volume - recent)[:, 0], "recent volume": (recent - usual)[:, 0]}


def _moving_average(context: Context) -> Columns:
    average = context.in_frame(context.series.rolling(context.series.known, AVERAGE_ROWS, "mean"))
    if context.series.plan.from_last_value:
        average = np.arcsinh(average / 3)
    return context.each_target("moving average", average)


def _rsi(context: Context) -> Columns:
    """Wilder's relative strength index, from -1 to 1 in place of 0 to 100."""
    series = context.series
    half_life = np.log(0.5) / np.log(1 - 1 / RSI_ROWS)
    net = series.smoothed(np.sign(series.changes) * series.moves, half_life)
    return context.each_target(
        "RSI", net / series.positive(series.smoothed(series.moves, half_life))
    )


def _seasons(context: Context) -> Columns:
    """What the origin, and a few of the steps ahead, held one season earlier."""
    series = context.series
    columns: Columns = {}
    steps = np.unique(np.ceil(np.array([0, 1e-9, 0.25, 0.5, 0.75, 1]) * series.plan.horizon))
    for season in series.plan.seasons:
        for lag in sorted({-int(step) % season or season for step in steps}):
            earlier = context.in_frame(series.lagged(series.known, lag))
            columns |= context.each_target(f"{lag} rows ago", earlier)
    return columns


def _filled(context: Context) -> Columns:
    return {"filled": context.series.grid.observed.sum(axis=1) == 0}


FEATURES: dict[str, Callable[[Context], Columns]] = {
    "target": _target,
    "returns": _returns,
    "ticks": _ticks,
    "volatility": _volatility,
    "volatility-level": _volatility_level,
    "trend": _trend,
    "market": _market,
    "open": partial(_price, role="open"),
    "high": partial(_price, role="high"),
    "low": partial(_price, role="low"),
    "range": _range,
    "true-range": _true_range,
    "volume": _volume,
    "relative-volume": _relative_volume,
    "moving-average": _moving_average,
    "rsi": _rsi,
    "seasons": _seasons,
    "filled": _filled,
    "hour": lambda context: calendar.hour(context.series),
    "weekday": lambda context: calendar.weekday(context.series),
    "month": lambda context: calendar.month(context.series),
    "year": lambda context: calendar.year(context.series),
    "minute": lambda context: calendar.minute(context.series),
    "days-ahead": lambda context: calendar.days_ahead(context.series),
}


def compute_features(context: Context) -> tuple[list[str], Array]:
    """The names of the inputs, and their values as float32 [row, input]."""
    plan = context.series.plan
    # Half precision halves what a visitor downloads. Only min-max levels need more.
    precision = np.float32 if plan.transform == "minmax" else np.float16
    inputs: Columns = {}
    makers = [FEATURES[name] for name in plan.features]
    makers += [partial(_column, name=name) for name in plan.columns]
    makers += [partial(_column_change, name=name) for name in plan.column_changes]
    for make in makers:
        for name, values in make(context).items():
            finite = np.nan_to_num(values.astype(float)).clip(-LARGEST_INPUT, LARGEST_INPUT)
            inputs[name if name not in inputs else f"{name} ({len(inputs)})"] = finite.astype(
                precision
            )
    if not inputs:
        raise UserError("forecast.features gives no input for this data. Add a feature.")
    return list(inputs), np.column_stack(list(inputs.values())).astype(np.float32)
