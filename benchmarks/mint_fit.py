"""Runs in the peer's own environment: `mint_fit.py ROWS HORIZON SEASON RESULT ORIGIN...`.

ROWS has `region, purpose, ds, y`. The result has each way of reconciling, at each origin.
"""

import sys

import pandas as pd
from hierarchicalforecast.core import HierarchicalReconciliation
from hierarchicalforecast.methods import MinTrace
from hierarchicalforecast.utils import aggregate
from statsforecast import StatsForecast
from statsforecast.models import AutoETS

LEVELS = [["all"], ["all", "region"], ["all", "purpose"], ["all", "region", "purpose"]]
ENDS = {"q05": "-lo-90", "q10": "-lo-80", "q25": "-lo-50", "q50": ""}
ENDS |= {"q75": "-hi-50", "q90": "-hi-80", "q95": "-hi-90"}


def main(rows_path: str, horizon: str, season: str, result_path: str, *origins: str) -> None:
    rows, summing, tags = aggregate(pd.read_parquet(rows_path).assign(all="All"), LEVELS)
    reconciler = HierarchicalReconciliation([MinTrace(x) for x in ("ols", "mint_shrink")])
    results = []
    for origin in origins:
        peer = StatsForecast([AutoETS(season_length=int(season))], freq="QS")
        past = rows[rows["ds"] <= origin]
        base = peer.forecast(df=past, h=int(horizon), level=[50, 80, 90], fitted=True)
        fitted = peer.forecast_fitted_values()
        found = reconciler.reconcile(base, tags, S_df=summing, Y_df=fitted, level=[50, 80, 90])
        keys = {"instrument": found["unique_id"].str.split("/", n=1).str[-1], "time": found["ds"]}
        for model in (x for x in found if f"{x}-lo-90" in found):
            bands = {name: found[model + end] for name, end in ENDS.items()}
            results.append(pd.DataFrame({"model": model, "origin": origin} | keys | bands))
    pd.concat(results).to_parquet(result_path)


if __name__ == "__main__":
    main(*sys.argv[1:])
