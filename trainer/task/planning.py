"""Settles what the config leaves open. No choice reads a value from the test period."""

from itertools import pairwise

import numpy as np

from pastcast.arrays import Array
from pastcast.clock import DAY
from pastcast.config import Config
from pastcast.config.schema import Refit, Transform
from pastcast.errors import UserError
from pastcast.formats.manifest import Periods, Plan
from pastcast.trainer.data.country import followed_holidays
from pastcast.trainer.data.ignoring import ignored_spans, ignoring
from pastcast.trainer.data.seasons import seasons_of
from pastcast.trainer.data.table import Table, distinct_times

USUAL_WINDOW = 60
LONGEST_DEFAULT_WINDOW = 512
# The correlation of a change with the change one season earlier. Prices stay near 0.
STRONG_SEASON = 0.25
# That of a change with the one before. It is -0.5 for noise about a level, and 0 for a price.
NOISE_ABOUT_A_LEVEL = -0.3
ROWS_TO_JUDGE_SEASONS = 50_000
SPARE_ORIGINS = 3


def choose_periods(table: Table, config: Config) -> Periods:
    """Boundaries that are not given divide the distinct times 70 / 15 / 15.

    On a short file, validation and the test grow until they hold the horizon.
    """
    given = {
        name: table.clock.parse(moment, setting=f"split.{name}")
        for name, moment in config.split
        if moment is not None
    }
    for (earlier, first), (later, second) in pairwise(given.items()):
        if first >= second:
            raise UserError(f"split.{earlier} must come before split.{later}.")
    times = distinct_times(table.time)
    start, end = given.get("train_start", times[0]), given.get("test_end", times[-1] + 1)
    start, end = max(start, times[0]), min(end, times[-1] + 1)

    horizon = config.forecast.horizon

    def time_at(share: float, low: int, high: int, *, later_periods: int = 0) -> int:
        between = times[(times >= low) & (times < high)]
        index = int(share * len(between))
        if later_periods and len(between) - index < later_periods * (horizon + 1):
            roomy = len(between) - later_periods * (horizon + SPARE_ORIGINS)
            index = min(index, max(roomy, len(between) * 2 // (2 + later_periods)))
        return int(between[index]) if len(between) else high

    validation, test = given.get("validation_start"), given.get("test_start")
    if validation is None and test is None:
        validation = time_at(0.7, start, end, later_periods=2)
    if validation is None:
        validation = time_at(70 / 85, start, given["test_start"], later_periods=1)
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
        periods = choose_periods(table, config)
        return make_plan(table.before(periods.test_start), config, periods).window
    except UserError:
        return config.forecast.window or USUAL_WINDOW


def make_plan(table: Table, config: Config, periods: Periods) -> Plan:
    """From the rows before the test. `features.choice.with_features` adds the default features."""
    forecast = config.forecast
    table = ignoring(table, ignored_spans(table.clock, config.data))
    if not table.has_value.any():
        raise UserError("data.ignore leaves no row to learn from. Shorten it.")
    if config.data.lookahead and forecast.horizon != 1:
        raise UserError("A label column has one value a row. Remove forecast.horizon.")
    if config.data.lookahead and forecast.transform not in (None, "standard"):
        raise UserError("A label column is always standardised. Remove forecast.transform.")
    in_training = (table.time >= periods.train_start) & (table.time < periods.validation_start)
    training_times = len(distinct_times(table.time[in_training]))
    cycles = [forecast.season] if forecast.season else seasons_of(table, in_training).cycles
    if forecast.season and 3 * forecast.season > training_times:
        raise UserError(
            f"forecast.season needs {3 * forecast.season:,} training rows, three seasons, and "
            f"there are {training_times:,}. Use more data, or remove it."
        )
    # Daily data's year serves only the pretrained network: it would make a poor naive forecast.
    yearly = table.clock.step == DAY and cycles[1:] == [52 * n for n in cycles[:1]]
    seasons = [n for n in cycles[: 1 if yearly else None] if n <= training_times / (2 + (n > 52))]
    prices = table.roles.get("close") in table.targets and not config.data.lookahead
    transform = forecast.transform or _choose_transform(table, config, periods, seasons, prices)
    window = USUAL_WINDOW
    if transform == "seasonal":
        window = max([window, *(s for s in seasons if s <= LONGEST_DEFAULT_WINDOW)])
    if forecast.window:  # The shortest season stays, or the verdict would lose its yardstick.
        seasons = [season for season in seasons if season <= forecast.window] or seasons[:1]
    return Plan(
        targets=table.targets,
        window=forecast.window or max(min(window, training_times // 5), 4),
        horizon=forecast.horizon,
        lookahead=config.data.lookahead,
        transform=transform,
        prices=prices,
        seasons=seasons,
        cycles=cycles,
        most_rows=forecast.window,
        refit=config.train.refit or _choose_refit(table, config, prices),
        known=table.known,
        static=table.static,
        holidays=choose_holidays(table, config),
        volatility=forecast.volatility,
        half_life=forecast.half_life,
    )


def choose_holidays(table: Table, config: Config) -> str | None:
    """table: the rows before the test."""
    if config.forecast.holidays is None and config.forecast.features is None:
        return followed_holidays(table)
    return config.forecast.holidays or None


def _choose_refit(table: Table, config: Config, prices: bool) -> Refit:
    """`docs/benchmarks.md` has what each gains."""
    if prices:
        return "ahead" if table.clock.dates_only else "never"
    return "ahead" if config.data.lookahead else "always"


def _choose_transform(
    table: Table, config: Config, periods: Periods, seasons: list[int], prices: bool
) -> Transform:
    if config.data.lookahead:
        return "standard"
    values = table.columns[table.targets].to_numpy()[table.time >= periods.train_start]
    changes = np.diff(values[-ROWS_TO_JUDGE_SEASONS:], axis=0)
    # Signs, so that neither a bad tick nor a dear series decides.
    signs = np.sign(np.nan_to_num(changes))
    signs -= signs.mean(axis=0) if len(signs) else 0
    if any(_repeats(signs, season) for season in seasons):
        return "seasonal"
    # The last value of a noisy series says less about the next than its recent mean does.
    if not prices and len(signs) > 1 and _correlation(signs, 1) < NOISE_ABOUT_A_LEVEL:
        return "seasonal"
    return "difference" if (values <= 0).any() else "log-return"


def _correlation(signs: Array, lag: int) -> float:
    """Of changes with those `lag` rows earlier, from their centred signs [row, target]."""
    agreement = (signs[lag:] * signs[:-lag]).mean() / max((signs**2).mean(), 1e-12)
    # For normal changes, this turns the correlation of signs into that of the changes.
    return float(np.sin(np.pi / 2 * np.clip(agreement, -1, 1)))


def _repeats(signs: Array, season: int) -> bool:
    """Whether changes rise and fall as they did a season before, beyond chance."""
    if len(signs) <= season:
        return False
    # Momentum correlates at every lag. A season fades in between, and comes back.
    between = min(_correlation(signs, max(season * part // 4, 1)) for part in (1, 2, 3))
    beyond_chance = max(STRONG_SEASON, 5 / np.sqrt(len(signs)))
    return bool(_correlation(signs, season) - max(between, 0) > beyond_chance)
