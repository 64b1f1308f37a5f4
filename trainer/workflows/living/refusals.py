"""The signs of a file that does not belong. Each gives the cause in words, or else None."""

import numpy as np
import pandas as pd

from pastcast.arrays import Array
from pastcast.clock import DAY
from pastcast.trainer.data.table import Table, distinct_times
from pastcast.trainer.task.ending import Present
from pastcast.trainer.workflows.living.kinship import SERIES

MOST_STRAYS = 3
LONG_SILENCE = 28 * DAY  # that no till keeps before a lone order
TIMES_THE_LEVEL = 20
MOST_NAMED = 5


def some(names: list[str]) -> str:
    more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + more


def far_apart(times: Array, step: int) -> float:
    """The gap beyond which one of these times has left the others. times: distinct, ascending."""
    gaps = np.diff(times)[-200:]
    return max(2 * step, 2 * DAY, 4 * np.quantile(gaps, 0.9, method="lower") if len(gaps) else 0)


def stray(table: Table, stored: Array, present: Present) -> str | None:
    """A value far past both the other rows and the clock. stored: the times so far, ascending."""
    clock, layout = table.clock, present.layout
    if clock.kind == "steps":
        return None
    today = present.moment.date().isoformat()
    found = [x.time for x in table.findings if x.kind == "stray-time" and str(x.time) > today]
    own = table.time[table.columns[table.targets].notna().any(axis=1)]
    times = distinct_times(own if present.is_outrun(stored) else np.append(stored, own))
    days = distinct_times(times // min(clock.step, DAY)) * min(clock.step, DAY)
    far = far_apart(np.union1d(stored, days), clock.step)
    for later in np.flatnonzero((np.diff(days) > far) & (days[1:] > stored[-1])) + 1:
        strays = own[own >= days[later]]
        # Zeros would fill the gap, so there a time that has passed needs a long gap in the file.
        is_lone = layout.absent_is_zero and len(strays) <= MOST_STRAYS < len(own) - len(strays)
        is_lone &= (
            days[later] - days[later - 1] > LONG_SILENCE and days[later - 1] >= own.min() - DAY
        )
        if is_lone or days[later] > present.time + max(clock.step, 2 * DAY):
            found.insert(0, clock.spell(strays.min()))
    if not found:
        return None
    return (
        f"{table.targets[0]} has a value at {found[0]}, far past the other rows. Correct its date."
    )


def other_unit(known: pd.DataFrame, new: pd.DataFrame) -> str | None:
    """New values that are all far from the known ones, as cents are from dollars.

    Both are as from `values_of`. `new` also says whether each `is_open`, and so may still grow.
    """
    sizes = known[known["value"] != 0].assign(value=known["value"].abs())
    usual = sizes.groupby(SERIES)["value"].agg(level="median", least="min", most="max")
    new = new.merge(usual.reset_index(), on=SERIES)
    size = new["value"].abs()
    new = new.assign(
        ratio=(size / new["level"]).where(size > 0),
        is_large=(size == 0) | (size > 5 * new["level"]),
        is_beyond=size > 2 * new["most"],
        is_small=(size < new["least"] / 5) & ~new["is_open"],
        # What is left after a collapse is still counted in whole units.
        is_fraction=new["value"] % 1 != 0,
        everyone="",
    )
    for by in ("everyone", "instrument"):
        groups = new.groupby([by, "target"])
        ratio, count = groups["ratio"].median(), groups["ratio"].count()
        power = np.log10(ratio).round()
        is_round = (power.abs() >= 2) & (ratio / 10**power).between(2 / 3, 1.5)
        is_large = groups["is_large"].all() & (groups["is_beyond"].sum() > count / 2)
        is_large &= ratio >= TIMES_THE_LEVEL * np.where(count < 3, 2, 1)
        is_other = is_large | (is_round & groups["is_small"].all() & groups["is_fraction"].any())
        # One series among many may really surge.
        found = ratio[is_other & ((by == "everyone") | (is_round & (count >= 3)))]
        if len(found):
            (name, target), times = found.index[0], found.iloc[0]
            amount = f"{times:,.0f} times" if times > 1 else f"1/{1 / times:,.0f} of"
            return (
                f"The new values of {target}{name and f' for {name}'} are all about {amount} the "
                "level so far, as if they were in another unit. Convert them."
            )
    return None
