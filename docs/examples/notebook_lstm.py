"""The usual notebook: an LSTM on min-max scaled prices. Writes `mine.keras`."""

import keras
import numpy as np
import pandas as pd
from sklearn.preprocessing import MinMaxScaler

keras.utils.set_random_seed(0)
prices = pd.read_csv("ibm.csv")
scaler = MinMaxScaler()
scaled = scaler.fit_transform(prices[["Close"]])

training = scaled[prices["Date"] <= "2010-12-31"]
windows = np.array([training[end - 60 : end] for end in range(60, len(training))])

model = keras.Sequential([keras.Input((60, 1)), keras.layers.LSTM(50), keras.layers.Dense(1)])
model.compile("adam", "mse")
model.fit(windows, training[60:], epochs=5, verbose=0)
model.save("mine.keras")
print(f"scaler = {{ min = {scaler.data_min_.tolist()}, max = {scaler.data_max_.tolist()} }}")
