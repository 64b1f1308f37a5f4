"""Which series' latest outcomes lie far outside their bands.

An outcome's surprise is its squared distance from the median, in the standard deviations that the
90% band implies. As in Page's CUSUM, a run of outcomes raises an alert once their surprises, each
less an allowance, add up to a limit. A series that stops is looked for apart, since its bands soon
follow it down.
"""

import numpy as np
import pandas as pd

from pastcast.forecasting.decoding import NORMAL_QUANTILES
from pastcast.formats.record import Alert

SERIES = ["instrument", "target"]
LATEST_TIMES, FEWEST_OUTCOMES = 21, 3  # so that no lone spike is enough
ALLOWANCE = 3.0  # about the surprise at the band's edge
LIMIT, LIMIT_BY_LOG_SERIES = 20.0, 4.0  # more series have more chances of a false alarm


def alerts_of(scored: pd.DataFrame) -> list[Alert]:
    """The worst first. scored: the record's forecasts with outcomes, and the `order` of those."""
    rows = scored.assign(surprise=_surprises(scored))
    rows = rows[rows["order"] > rows["order"].max() - LATEST_TIMES]
    # Of the forecasts of one time, that from before a break shows it best.
    rows = rows.sort_values([*SERIES, "order", "surprise"], na_position="first")
    rows = rows.drop_duplicates([*SERIES, "order"], keep="last", ignore_index=True)
    series = rows.groupby(SERIES).ngroup()
    limit = LIMIT + LIMIT_BY_LOG_SERIES * np.log(max(series.nunique(), 1))
    excess = (rows["surprise"].fillna(0) - ALLOWANCE).clip(upper=limit / (FEWEST_OUTCOMES - 0.5))
    total = excess.groupby(series).cumsum()
    worst = (total - total.groupby(series).cummin().clip(upper=0)).groupby(series).max()
    zeros = _zeros_since_a_stop(rows, series)
    rows = rows.assign(below=rows["actual"] < rows["q05"], above=rows["actual"] > rows["q95"])
    found = rows.groupby(SERIES).agg(
        count=("order", "size"), below=("below", "sum"), above=("above", "sum")
    )
    found = found.assign(zeros=zeros.to_numpy(), worst=worst.to_numpy())
    found = found[(found["worst"] > limit) | (found["zeros"] > 0)]
    found = found.sort_values("worst", ascending=False, kind="stable").drop(columns="worst")
    return [_alert(name, target, *row) for (name, target), *row in found.itertuples()]


def _zeros_since_a_stop(rows: pd.DataFrame, series: pd.Series) -> pd.Series:
    """By series, how many of its latest outcomes are 0, if that came as a surprise. Or else 0."""
    is_in_run = (rows["actual"] == 0)[::-1].groupby(series).cummin().sort_index()
    is_stop = is_in_run & (rows["q05"] > rows["q50"] / 4) & (rows["q50"] > 0)
    is_stop &= (rows["last_value"] > 0).groupby(series).transform("any")
    usual = rows["q50"].where(is_stop).groupby(series).ffill()
    # A night or a closed day, for which the band is near 0, is no evidence.
    evidence = (rows["q95"] > usual / 2).groupby(series).sum()
    return is_in_run.groupby(series).sum() * (evidence >= FEWEST_OUTCOMES)


def _surprises(rows: pd.DataFrame) -> pd.Series:
    series = [rows[name] for name in SERIES]
    miss, width = rows["actual"] - rows["q50"], rows["q95"] - rows["q05"]
    side = (rows["q95"] - rows["q50"]).where(miss > 0, rows["q50"] - rows["q05"])
    # A slow seller's band may be narrower than one sale.
    smallest = rows["actual"].where(rows["actual"] > 0).groupby(series).transform("min")
    is_slow = (rows["q05"] >= 0) & (rows["q25"] <= rows["q95"] / 10)
    side = side.clip(lower=smallest.where(is_slow)).clip(lower=width / 4)
    # Where bands widen with the step, one jump is in every later error, and must not count again.
    first_width = width.where(rows["step"] == 1).groupby([*series, rows["origin"]]).transform("max")
    share = ((first_width / width) ** 2).clip(1 / rows["step"], 1).fillna(1)
    return share * (NORMAL_QUANTILES[-1] * miss / side.clip(lower=1e-9 * rows["q50"].abs())) ** 2


def _alert(name: str, target: str, count: int, below: int, above: int, zeros: int) -> Alert:
    sides = " and ".join(f"{n} {side}" for n, side in ((below, "below"), (above, "above")) if n)
    detail = f"Of its latest {count} outcomes, {sides.replace(' ', ' lay ', 1)} it."
    if zeros:
        detail = f"Its latest {zeros} outcomes are 0."
    message = f"{name}: {target} has fallen far outside the 90% band. {detail}"
    return Alert(instrument=name, target=target, message=message)
