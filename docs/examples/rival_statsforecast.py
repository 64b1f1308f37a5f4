"""Forecasts a run's test period with statsforecast, as a rival. See docs/rivals.md.

python rival_statsforecast.py DATA.csv OUT/run/predictions.parquet SEASON rival.parquet

The data has the columns series, time and y, with no gaps, and ends where the test does.
"""

import sys

import pandas as pd

MOST_ORIGINS = 30


def windows(tested: pd.DataFrame) -> dict[str, int]:
    """The arguments of `cross_validation` whose cutoffs are spread over the test's origins."""
    origins = tested["origin"].nunique()
    step = -(-origins // MOST_ORIGINS)
    return {"h": int(tested["step"].max()), "step_size": step, "n_windows": -(-origins // step)}


def main(data: str, predictions: str, season: str, out: str) -> None:
    from statsforecast import StatsForecast
    from statsforecast.models import AutoETS

    rows = pd.read_csv(data, parse_dates=["time"], usecols=["series", "time", "y"])
    rows = rows.rename(columns={"series": "unique_id", "time": "ds"})
    tested = pd.read_parquet(
        predictions, columns=["origin", "step"], filters=[("split", "=", "test")]
    )
    frequency = pd.infer_freq(rows["ds"].drop_duplicates().sort_values())
    models = StatsForecast([AutoETS(season_length=int(season))], freq=frequency)
    models.cross_validation(df=rows, level=[50, 80, 90], **windows(tested)).to_parquet(out)


if __name__ == "__main__":
    main(*sys.argv[1:])
