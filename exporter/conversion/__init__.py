"""Keras models as TF.js layers models and ONNX, and the checks that they compute the same."""
