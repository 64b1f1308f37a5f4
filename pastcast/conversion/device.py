"""The device that Keras computes on."""

import logging
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec

import keras
from keras.backend import backend

from pastcast.conversion import require_supported

__all__ = ["backend", "has_gpu", "prepare_device", "why_a_gpu_is_unused"]

# Each new model is traced once, and TensorFlow takes that for a mistake.
logging.getLogger("tensorflow").addFilter(lambda record: "retracing" not in str(record.msg))


def has_gpu() -> bool:
    if backend() == "tensorflow":
        import tensorflow

        return bool(tensorflow.config.list_physical_devices("GPU"))
    return any(name in str(keras.ops.zeros(1).device).lower() for name in ("cuda", "gpu"))


def prepare_device() -> str:
    """Names the device, and has it multiply in full float32, as the browser does."""
    require_supported(backend())  # keras.json can choose one too
    if backend() == "tensorflow":
        import tensorflow

        tensorflow.config.experimental.enable_tensor_float_32_execution(False)
    else:
        import jax

        jax.config.update("jax_default_matmul_precision", "highest")
    return f"{'GPU' if has_gpu() else 'CPU'}, {backend()}"


def why_a_gpu_is_unused() -> str | None:
    """None unless NVIDIA's driver lists a GPU that Keras does not have."""
    if has_gpu() or not (tool := shutil.which("nvidia-smi")):
        return None
    if subprocess.run([tool, "-L"], capture_output=True, check=False).returncode:
        return None
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        reason = "CUDA_VISIBLE_DEVICES hides it"
    elif sys.platform == "win32":
        reason = "on Windows it needs WSL"
    elif backend() == "jax":
        reason = 'JAX lacks CUDA. Add it: python -m pip install "jax[cuda12]"'
    elif not (find_spec("nvidia") and find_spec("nvidia.cudnn")):
        reason = 'CUDA is missing. Add the extra gpu: python -m pip install "tensorflow[and-cuda]"'
    else:
        reason = "TensorFlow could not start it. To see why, run with TF_CPP_MIN_LOG_LEVEL=0"
    return f"This machine's NVIDIA GPU goes unused: {reason}"
