"""Writes two-targets.csv, on which no model can expect a weighted MSE below NOISE ** 2."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

STREAMS, STEPS, NOISE = 8, 2000, 0.5

rng = np.random.default_rng(0)
a, b, noise_1, noise_2 = rng.normal(size=(4, STREAMS, STEPS))
quick = lfilter([1], [1, -0.5], a)
lasting = 2 * np.tanh(lfilter([0.3], [1, -0.95], b))
eligible = rng.uniform(size=a.shape) < 0.8
stream, step = np.indices(a.shape)
columns = {
    "stream": stream,
    "step": step,
    "a": a,
    "b": b,
    # An ineligible row's labels are placeholders, but its inputs still move the state.
    "quick": np.where(eligible, quick + NOISE * noise_1, 0),
    "lasting": np.where(eligible, lasting + NOISE * noise_2, 0),
    "eligible": eligible,
    "weight": rng.uniform(0.2, 2, a.shape),
}
frame = pd.DataFrame({name: values.ravel() for name, values in columns.items()})
frame.to_csv("two-targets.csv", index=False)
