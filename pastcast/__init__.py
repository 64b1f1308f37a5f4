"""Train a forecaster, and publish a site that replays it. `pastcast.api` is the Python API."""

import os
from importlib.util import find_spec

# TensorFlow reads these on import, wherever that happens. They keep its start-up notes out of the
# log, one of which warns that oneDNN's results depend on the order of its sums.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
# Operations this small run quicker side by side than split, and then sum in one order anywhere.
os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")
# Both backends would otherwise take a GPU's whole memory.
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
# Keras's default is TensorFlow, even where that is absent.
if not find_spec("tensorflow") and find_spec("jax"):
    os.environ.setdefault("KERAS_BACKEND", "jax")
