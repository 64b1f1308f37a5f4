import os

from pastcast.errors import UserError


def require_supported(backend: str) -> None:
    if backend not in ("tensorflow", "jax"):
        raise UserError(
            f"pastcast runs Keras on TensorFlow or JAX, and its backend is {backend}. "
            "Set the environment variable KERAS_BACKEND to tensorflow."
        )


# Before any module here imports Keras, which crashes if its backend is not installed.
require_supported(os.environ.get("KERAS_BACKEND") or "tensorflow")
