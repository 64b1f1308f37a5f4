"""Fits one network. Importing this starts Keras."""
