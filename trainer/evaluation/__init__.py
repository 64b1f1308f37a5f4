"""Calibration, scores, the verdict and the diagnosis."""
