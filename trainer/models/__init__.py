"""Baselines, networks and blends. Each is fitted into a `Forecaster`."""
