"""Writes the files of the walk-throughs into the current folder."""

from importlib.resources import files

import numpy as np
import pandas as pd

rng = np.random.default_rng(0)

# Real prices, from the data of the recipe `stocks`.
stocks = pd.read_csv(files("pastcast.recipes") / "stocks.csv.gz")
stocks[stocks["Ticker"] == "IBM"].drop(columns="Ticker").to_csv("ibm.csv", index=False)

# Three invented shops. Saturdays are busiest, and a promotion lifts a week's sales by 40%.
days = pd.date_range("2024-01-01", "2025-06-22")
weekly = np.array([0.8, 0.8, 0.9, 1.0, 1.3, 1.6, 0.6])[days.day_of_week]
shops = []
for shop, usual in {"Harbour": 120, "Market": 200, "Station": 70}.items():
    promotion = (rng.uniform(size=len(days) // 7) < 0.2).repeat(7)
    promotion[-21:] = np.repeat([False, True, False], 7)
    level = usual * np.exp(rng.normal(0, 0.01, len(days)).cumsum())
    sold = rng.poisson(level * weekly * (1 + 0.4 * promotion))
    shops.append(pd.DataFrame({"date": days, "shop": shop, "sold": sold, "promotion": promotion}))
sales = pd.concat(shops).astype({"sold": "Int64", "promotion": int})

for name, last_day in {"sales.csv": "2025-06-01", "sales-next-week.csv": "2025-06-08"}.items():
    days_ahead = (sales["date"] - pd.Timestamp(last_day)).dt.days
    with_plan = sales.assign(sold=sales["sold"].where(days_ahead <= 0))[days_ahead <= 14]
    with_plan.to_csv(name, index=False)

# An invented web site, which grows and is quiet at weekends.
expected = np.linspace(400, 700, len(days)) * np.where(days.day_of_week < 5, 1, 0.55)
visits = rng.poisson(expected * rng.lognormal(0, 0.05, len(days)))
pd.DataFrame({"date": days, "visits": visits}).to_csv("visits.csv", index=False)
