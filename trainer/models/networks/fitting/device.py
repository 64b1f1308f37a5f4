"""The device that Keras computes on."""

import logging

import keras
from keras.backend import backend

__all__ = ["backend", "has_gpu", "prepare_device"]

# Each new model is traced once, and TensorFlow takes that for a mistake.
logging.getLogger("tensorflow").addFilter(lambda record: "retracing" not in str(record.msg))


def has_gpu() -> bool:
    if backend() == "tensorflow":
        import tensorflow

        return bool(tensorflow.config.list_physical_devices("GPU"))
    return any(name in str(keras.ops.zeros(1).device).lower() for name in ("cuda", "gpu"))


def prepare_device() -> str:
    """Names the device, and has it multiply in full float32, as the browser does."""
    if backend() == "tensorflow":
        import tensorflow

        tensorflow.config.experimental.enable_tensor_float_32_execution(False)
    return f"{'GPU' if has_gpu() else 'CPU'}, {backend()}"
