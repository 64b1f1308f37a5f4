"""Forecasts a run's test period with Chronos-2, as a rival. See docs/rivals.md.

python rival_chronos.py DATA.csv OUT/run/predictions.parquet rival.parquet

The data has the columns series, time and y, with no gaps.
"""

import sys
from collections.abc import Callable

import pandas as pd

MOST_ORIGINS, CONTEXT = 30, 1024
LEVELS = [0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95]
COLUMNS = {"series": "instrument", "predictions": "forecast"}
COLUMNS |= {str(level): f"q{round(100 * level):02}" for level in LEVELS}


def forecasts(data: str, predictions: str, predict: Callable[..., pd.DataFrame]) -> pd.DataFrame:
    """From origins spread over the test. `predict` gets only the rows up to each."""
    rows = pd.read_csv(data, usecols=["series", "time", "y"])
    tested = pd.read_parquet(
        predictions, columns=["origin", "step"], filters=[("split", "=", "test")]
    )
    rows["time"] = pd.to_datetime(rows["time"], utc=True).dt.tz_localize(None)
    origins = pd.to_datetime(tested["origin"], utc=True).dt.tz_localize(None)
    origins = origins.drop_duplicates().sort_values()
    parts = []
    for origin in origins.iloc[:: -(-len(origins) // MOST_ORIGINS)]:
        past = rows[rows["time"] <= origin].sort_values(["series", "time"])
        ahead = predict(
            past.groupby("series").tail(CONTEXT),
            prediction_length=int(tested["step"].max()),
            quantile_levels=LEVELS,
            id_column="series",
            timestamp_column="time",
            target="y",
        )
        parts.append(ahead.assign(origin=origin))
    return pd.concat(parts).rename(columns=COLUMNS)[["origin", "time", *COLUMNS.values()]]


def main(data: str, predictions: str, out: str) -> None:
    from chronos import Chronos2Pipeline

    pipeline = Chronos2Pipeline.from_pretrained("amazon/chronos-2")
    forecasts(data, predictions, pipeline.predict_df).to_parquet(out, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
