"""Train a forecaster, and publish a site that replays it. `pastcast.api` is the Python API."""
