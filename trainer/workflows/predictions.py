"""Scored forecasts as the rows of `predictions.parquet`."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from pastcast.clock import Clock
from pastcast.forecasting.decoding import QUANTILE_NAMES
from pastcast.forecasting.forecaster import Forecast
from pastcast.formats.manifest import Split
from pastcast.formats.run import predictions_schema
from pastcast.trainer.task.outcomes import Outcomes

ENTRIES_PER_ROW_GROUP = 500_000


def prediction_rows(
    clock: Clock,
    names: list[str],
    model: str,
    split: Split,
    forecast: Forecast,
    outcomes: Outcomes,
) -> Iterator[pa.Table]:
    """A row for each scored forecast. `names` are those of the series."""
    at_once = max(ENTRIES_PER_ROW_GROUP // forecast.point[0].size, 1)
    for start in range(0, len(outcomes.origins), at_once):
        index, step, target = np.nonzero(outcomes.weights[start : start + at_once])
        scored = index + start, step, target
        columns = {
            "model": pa.repeat(model, len(step)),
            "split": pa.repeat(split, len(step)),
            "instrument": pa.array(names).take(outcomes.series[scored[0]]),
            "target": pa.array(outcomes.plan.targets).take(target),
            "origin": pa.array(clock.stamps(outcomes.origin_time[scored[0]])),
            "step": pa.array(step + 1, pa.int32()),
            "time": pa.array(clock.stamps(outcomes.time[scored[:2]])),
            "actual": pa.array(outcomes.actual[scored]),
            "forecast": pa.array(forecast.point[scored]),
        }
        bands = None if forecast.quantiles is None else forecast.quantiles[scored]
        for level, name in enumerate(QUANTILE_NAMES):
            columns[name] = pa.nulls(len(step), pa.float64()) if bands is None else bands[:, level]
        yield pa.table(columns, schema=predictions_schema(clock))
