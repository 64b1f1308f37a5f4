"""Train a forecaster, and publish a site that replays it. `pastcast.api` is the Python API."""

import os

# Keeps TensorFlow's start-up notes out of the log. It is read on import, wherever that happens.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
