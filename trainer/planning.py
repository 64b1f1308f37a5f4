"""Settles what the config leaves open. No choice reads a value from the test period."""

from itertools import pairwise

import numpy as np

from pastcast.arrays import Array
from pastcast.clock import DAY, WEEK
from pastcast.config import Config
from pastcast.config.schema import SplitConfig, Transform
from pastcast.errors import UserError
from pastcast.formats.manifest import Periods, Plan
from pastcast.trainer.data.table import Table, distinct_times

USUAL_WINDOW = 60
LONGEST_DEFAULT_WINDOW = 512
# The correlation of a change with the change one season earlier. Prices stay near 0.
STRONG_SEASON = 0.25
ROWS_TO_JUDGE_SEASONS = 50_000


def choose_periods(table: Table, split: SplitConfig) -> Periods:
    """Boundaries that are not given divide the distinct times 70 / 15 / 15."""
    given = {
        name: table.clock.parse(moment, setting=f"split.{name}")
        for name, moment in split
        if moment is not None
    }
    for (earlier, first), (later, second) in pairwise(given.items()):
        if first >= second:
            raise UserError(f"split.{earlier} must come before split.{later}.")
    times = distinct_times(table.time)
    start, end = given.get("train_start", times[0]), given.get("test_end", times[-1] + 1)
    start, end = max(start, times[0]), min(end, times[-1] + 1)

    def time_at(share: float, low: int, high: int) -> int:
        between = times[(times >= low) & (times < high)]
        return int(between[int(share * len(between))]) if len(between) else high

    validation, test = given.get("validation_start"), given.get("test_start")
    if validation is None:
        validation = time_at(0.7, start, end) if test is None else time_at(70 / 85, start, test)
    if test is None:
        test = time_at(0.5, validation, end)
    if given and not start < validation < test < end:
        raise UserError(
            f"The data runs from {table.clock.spell(times[0])} to {table.clock.spell(times[-1])}, "
            "which leaves no rows for training, validation or the test. "
            f"Change {', '.join(f'split.{name}' for name in given)}, or use a longer file."
        )
    return Periods(train_start=start, validation_start=validation, test_start=test, test_end=end)


def choose_window(table: Table, config: Config) -> int:
    """The window that a run would use, also for a file that cannot be split."""
    try:
        return make_plan(table, config, choose_periods(table, config.split)).window
    except UserError:
        return config.forecast.window or USUAL_WINDOW


def make_plan(table: Table, config: Config, periods: Periods) -> Plan:
    """The plan, but for its default features, which `feature_choice.with_features` adds."""
    forecast = config.forecast
    if config.data.lookahead and forecast.horizon != 1:
        raise UserError("A label column has one value a row. Remove forecast.horizon.")
    if config.data.lookahead and forecast.transform not in (None, "standard"):
        raise UserError("A label column is always standardised. Remove forecast.transform.")
    in_training = (table.time >= periods.train_start) & (table.time < periods.validation_start)
    training_times = len(distinct_times(table.time[in_training]))
    seasons = [forecast.season] if forecast.season else _calendar_seasons(table, in_training)
    if forecast.season and 3 * forecast.season > training_times:
        raise UserError(
            f"forecast.season needs {3 * forecast.season:,} training rows, three seasons, and "
            f"there are {training_times:,}. Use more data, or remove it."
        )
    seasons = [season for season in seasons if 3 * season <= training_times]
    transform = forecast.transform or _choose_transform(table, config, periods, seasons)
    window = USUAL_WINDOW
    if transform == "seasonal":
        window = max([window, *(s for s in seasons if s <= LONGEST_DEFAULT_WINDOW)])
    return Plan(
        targets=table.targets,
        window=forecast.window or max(min(window, training_times // 5), 4),
        horizon=forecast.horizon,
        lookahead=config.data.lookahead,
        transform=transform,
        seasons=seasons,
        holidays=forecast.holidays,
        volatility=forecast.volatility,
        half_life=forecast.half_life,
    )


def _calendar_seasons(table: Table, in_training: Array) -> list[int]:
    """The rows in a day and a week, or for slower series in a year."""
    clock = table.clock
    if clock.kind == "steps" or not in_training.any():
        return []
    if clock.months:
        seasons = [12 // clock.months]
    elif clock.step >= WEEK:
        seasons = [52 * WEEK // clock.step]
    elif clock.kind == "continuous":
        seasons = [span // clock.step for span in (DAY, WEEK) if span % clock.step == 0]
    else:
        times = distinct_times(table.time[in_training])
        counts = (np.unique(times // span, return_counts=True)[1] for span in (DAY, WEEK))
        seasons = [int(np.median(count)) for count in counts]
    return sorted({season for season in seasons if season > 1})


def _choose_transform(
    table: Table, config: Config, periods: Periods, seasons: list[int]
) -> Transform:
    if config.data.lookahead:
        return "standard"
    before_test = (table.time >= periods.train_start) & (table.time < periods.test_start)
    values = table.columns[table.targets].to_numpy()[before_test]
    changes = np.diff(values[-ROWS_TO_JUDGE_SEASONS:], axis=0)
    if any(_repeats(changes, season) for season in seasons):
        return "seasonal"
    return "difference" if (values <= 0).any() else "log-return"


def _repeats(changes: Array, season: int) -> bool:
    """Whether changes [row, target] rise and fall as they did a season before, beyond chance."""
    # Signs, so that neither a bad tick nor a dear instrument decides.
    signs = np.sign(np.nan_to_num(changes))
    if len(signs) <= season:
        return False
    signs -= signs.mean(axis=0)

    def correlation(lag: int) -> float:
        agreement = (signs[lag:] * signs[:-lag]).mean() / max((signs**2).mean(), 1e-12)
        # For normal changes, this turns the correlation of signs into that of the changes.
        return float(np.sin(np.pi / 2 * min(agreement, 1)))

    # Momentum correlates at every lag. A season fades in between, and comes back.
    between = min(correlation(max(season * part // 4, 1)) for part in (1, 2, 3))
    return bool(correlation(season) - max(between, 0) > max(STRONG_SEASON, 5 / np.sqrt(len(signs))))
