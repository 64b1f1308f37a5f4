"""A stored network as an ONNX model."""
