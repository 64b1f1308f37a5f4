"""The settings that a sweep tries."""

import math
from itertools import product
from typing import Any

from scipy import stats
from sklearn.model_selection import ParameterSampler

from pastcast.config.studies import Range, SweepConfig
from pastcast.errors import UserError

MOST_TRIALS = 1000
# Other settings have no bearing on a fit, or would change what the trials are compared on.
SWEPT = ("models", "forecast", "train", "split.train_start")
TOGETHER = ""  # stands for an index into the lists that change together


def search(config: SweepConfig, *, seed: int) -> list[dict[str, Any]]:
    """Each trial's settings, by dotted key."""
    _check_keys([*config.together, *config.values])
    steps = len(next(iter(config.together.values()), [None]))
    space: dict[str, Any] = {TOGETHER: list(range(steps))} | {
        key: _distribution(choice) if isinstance(choice, Range) else choice
        for key, choice in config.values.items()
    }
    is_grid = all(isinstance(choice, list) for choice in space.values())
    size = math.prod(map(len, space.values())) if is_grid else math.inf
    count = min(config.trials or math.inf, size)
    if count > MOST_TRIALS:
        raise UserError(
            f"A sweep runs at most {MOST_TRIALS:,} trials, and a range has no end. "
            "Draw some at random: set sweep.trials, such as sweep.trials=20."
        )
    if count == size:
        points = [dict(zip(space, choice, strict=True)) for choice in product(*space.values())]
    else:
        points = list(ParameterSampler(space, int(count), random_state=seed))
    return [
        {key: values[point[TOGETHER]] for key, values in config.together.items()}
        | {key: _plain(point[key], choice) for key, choice in config.values.items()}
        for point in points
    ]


def _check_keys(keys: list[str]) -> None:
    if not keys:
        raise UserError(
            'There is nothing to sweep. Add --try "models.lstm.l2=[0, 0.001]", or list values '
            "under [sweep.values] in the config."
        )
    for key in keys:
        if not any(f"{key}.".startswith(f"{allowed}.") for allowed in SWEPT):
            raise UserError(
                f"{key} cannot be swept, since all trials are scored on the same rows. "
                "Sweep split.train_start, or a setting under models, forecast or train."
            )
        if keys.count(key) > 1:
            raise UserError(f"{key} is in both sweep.values and sweep.together. Remove one.")


def _distribution(bounds: Range) -> Any:
    if bounds.log:
        return stats.loguniform(bounds.low, bounds.high)
    if _whole(bounds):
        return stats.randint(bounds.low, bounds.high + 1)
    return stats.uniform(bounds.low, bounds.high - bounds.low)


def _whole(bounds: Range) -> bool:
    return isinstance(bounds.low, int) and isinstance(bounds.high, int)


def _plain(drawn: Any, source: list[Any] | Range) -> Any:
    """A drawn number as a user would write it."""
    if not isinstance(source, Range):
        return drawn
    if _whole(source):
        return round(float(drawn))
    return min(max(float(f"{drawn:.3g}"), source.low), source.high)
