"""What a user of statsforecast would write: `ets_script.py MONTHLY.csv` prints a year ahead."""

import sys

import pandas as pd
from statsforecast import StatsForecast
from statsforecast.models import AutoETS

if __name__ == "__main__":
    table = pd.read_csv(sys.argv[1], parse_dates=["time"])
    peer = StatsForecast([AutoETS(season_length=12)], freq="MS")
    ahead = peer.forecast(df=table, h=12, level=[50, 80, 90], id_col="series", time_col="time")
    ahead.to_csv(sys.stdout, index=False)
