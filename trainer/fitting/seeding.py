"""Makes a fit repeatable, whatever else runs in its process."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import keras
from keras.src.random import seed_generator


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    keras.utils.set_random_seed(seed)
    # Keras seeds each initialiser and dropout from Python's shared generator. Any other thread
    # that draws from it, as a Dask worker's does, would change them, so Keras gets its own.
    seed_generator.python_random = random.Random(seed)
    try:
        yield
    finally:
        seed_generator.python_random = random
