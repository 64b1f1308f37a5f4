"""Runs in the peers' own environment: `peer_fit.py MODEL TASK.npz RESULT.npz`."""

import sys
import time

import numpy as np
import pandas as pd
from neuralforecast import NeuralForecast, models
from neuralforecast.losses.pytorch import MQLoss

TIME_LIMIT = {"minutes": 3}


def main(name: str, task_path: str, result_path: str) -> None:
    task = np.load(task_path)
    series, origins = task["series"], task["origins"]
    window, horizon = int(task["window"]), int(task["horizon"])
    model = getattr(models, name)(
        h=horizon,
        input_size=window,
        loss=MQLoss(quantiles=task["quantiles"].tolist()),
        scaler_type="robust",
        max_time=TIME_LIMIT,
        accelerator="cpu",
        enable_progress_bar=False,
        logger=False,
    )
    peer, training = NeuralForecast([model], freq=1), series[: task["training_rows"]]
    start = time.perf_counter()
    peer.fit(pd.DataFrame({"unique_id": 0, "ds": np.arange(len(training)), "y": training}))
    seconds = time.perf_counter() - start
    index, row = np.indices((len(origins), window)).reshape(2, -1)
    past = {"unique_id": index, "ds": row, "y": series[origins[index] - window + 1 + row]}
    forecasts = peer.predict(pd.DataFrame(past)).drop(columns=["unique_id", "ds"])
    quantiles = np.sort(forecasts.to_numpy().reshape(len(origins), horizon, 1, -1))
    np.savez(result_path, seconds=seconds, quantiles=quantiles)


if __name__ == "__main__":
    main(*sys.argv[1:])
