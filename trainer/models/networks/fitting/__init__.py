"""Fits a network that reads a window: batches, the loss, the epochs and checkpoints."""
