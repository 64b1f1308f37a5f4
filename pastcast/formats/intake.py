"""What `live/` remembers of the files that it took, so that the next one can be placed."""

from dataclasses import dataclass
from typing import Self

import pandas as pd
from pydantic import BaseModel

# The columns of `Tallies`, in brackets so that they are none of the user's. FIRST and LAST are the
# times of rows, and TIME is the start of their period.
SERIES, TIME, FIRST, LAST, COUNT = "(series)", "(time)", "(first)", "(last)", "(count)"
BREAK = "(break)"  # with `data.sequence`: 1 where that changes
OWN_COLUMNS = (SERIES, TIME, FIRST, LAST, COUNT, BREAK)


class Intake(BaseModel, frozen=True):
    zone: str | None = None  # that of the build's computer, where the file's times have none
    files: list[str] = []  # fingerprints of the latest that changed anything
    # By series, the time from which its rows are no outcomes yet. Without one, all of them are.
    open_from: dict[str, int] = {}
    holes: list[tuple[int, int]] = []  # the times around each stretch that no file has reached
    # By target and series, what its values have been multiplied by since its record began.
    scales: dict[str, dict[str, float]] = {}
    renamed: dict[str, str] = {}  # a series' name now, by a name that the record has for it
    openings: list[str] = []  # fingerprints of some series' first rows

    def scales_of(self, rows: pd.DataFrame) -> pd.Series:
        """For each row's `instrument` and `target`."""
        found = pd.Series(1.0, rows.index)
        for target, scales in self.scales.items():
            own = pd.Series(scales, dtype=float).reindex(rows["instrument"], fill_value=1)
            found = found.mask(rows["target"] == target, own.to_numpy())
        return found

    def with_factors(self, factors: pd.Series) -> Self:
        """factors: by `instrument` and `target`, what their values have now been multiplied by."""
        scales = {target: dict(by_series) for target, by_series in self.scales.items()}
        for (name, target), factor in factors.reorder_levels(["instrument", "target"]).items():
            own = scales.setdefault(target, {})
            own[name] = own.get(name, 1.0) * factor
        return self.model_copy(update={"scales": scales})

    def with_names(self, names: dict[str, str]) -> Self:
        """names: the new by the old."""
        renamed = {old: names.get(new, new) for old, new in self.renamed.items()} | names
        changes = {
            "renamed": {old: new for old, new in renamed.items() if old != new},
            "open_from": {names.get(x, x): time for x, time in self.open_from.items()},
            "scales": {
                target: {names.get(x, x): scale for x, scale in scales.items()}
                for target, scales in self.scales.items()
            },
        }
        return self.model_copy(update=changes)


@dataclass(frozen=True, eq=False)
class Tallies:
    """The latest rows of a file that is aggregated, reduced to what more rows can be added to."""

    # For each series and period, or day of the latest one: all five columns, and the aggregates.
    cells: pd.DataFrame
    traffic: pd.DataFrame  # FIRST, LAST and COUNT of all series' rows, by the hour or the day
