"""A small network that was pretrained on generated series, and so forecasts with no training."""
