"""Generated daily sales."""

import numpy as np
import pandas as pd

WEEK = np.array([1.0, 0.9, 1.0, 1.1, 1.3, 1.8, 0.6])


def shops(count=3, days=140, *, start="2024-01-01", freq="D", lift=0.0, planned=0):
    """In Nixtla's layout. Shop n sells 100 (n + 1) times the weekday's share."""
    random, frames = np.random.default_rng(0), []
    for number in range(count):
        promo = (random.random(days + planned) < 0.15) * 1.0
        mean = 100 * (number + 1) * np.resize(WEEK, len(promo)) * (1 + lift * promo)
        y = np.where(np.arange(len(promo)) < days, mean * random.normal(1, 0.02, len(mean)), np.nan)
        ds = pd.date_range(start, periods=len(promo), freq=freq)
        frame = pd.DataFrame({"unique_id": f"shop {number}", "ds": ds, "y": y})
        frames.append(frame.assign(promo=promo) if lift else frame)
    return pd.concat(frames, ignore_index=True)
