"""Writes the files of the walk-throughs into the current folder."""

from importlib.resources import files

import numpy as np
import pandas as pd

rng = np.random.default_rng(0)

# Real prices, from the data of the recipe `stocks`.
stocks = pd.read_csv(files("pastcast.recipes") / "stocks.csv.gz")
stocks[stocks["Ticker"] == "IBM"].drop(columns="Ticker").to_csv("ibm.csv", index=False)

# Order lines of four invented shops. Saturdays are busiest, and a promotion lifts a week by 40%.
days = pd.date_range("2024-01-01", "2025-08-03")
weekly = np.array([0.8, 0.8, 0.9, 1.0, 1.3, 1.6, 0.6])[days.day_of_week]
regions = {"Harbour": "Coast", "Pier": "Coast", "Market": "City", "Station": "City"}
shops = []
for shop, region in regions.items():
    promotion = (rng.uniform(size=len(days) // 7) < 0.2).repeat(7) * 1
    promotion[-63:] = np.repeat([0, 1, 0, 0, 0, 0, 1, 0, 0], 7)
    level = rng.uniform(15, 30) * np.exp(rng.normal(0, 0.005, len(days)).cumsum())
    lines = rng.poisson(level * weekly * (1 + 0.4 * promotion))
    calendar = pd.DataFrame({"date": days, "shop": shop, "region": region, "promotion": promotion})
    shops.append(calendar.loc[calendar.index.repeat(lines)])
orders = pd.concat(shops).sort_values("date", kind="stable")
orders["quantity"] = pd.array(1 + rng.poisson(3, len(orders)))

for name, last_day in {"orders-may.csv": "2025-05-31", "orders-june.csv": "2025-06-30"}.items():
    days_ahead = (orders["date"] - pd.Timestamp(last_day)).dt.days
    plan = orders[days_ahead.between(1, 31)].drop(columns="quantity").drop_duplicates()
    pd.concat([orders[days_ahead <= 0], plan]).to_csv(name, index=False)

# An invented web site, which grows and is quiet at weekends.
expected = np.linspace(400, 700, len(days)) * np.where(days.day_of_week < 5, 1, 0.55)
visits = rng.poisson(expected * rng.lognormal(0, 0.05, len(days)))
pd.DataFrame({"date": days, "visits": visits}).to_csv("visits.csv", index=False)
