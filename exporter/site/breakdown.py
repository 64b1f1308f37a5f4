"""The breakdown's tables as text. `site/app/panels/ranking.ts` sorts the same rows."""

import json
from dataclasses import dataclass

from pastcast.exporter.site.words import fixed, number, percent
from pastcast.formats.manifest import Group, Manifest

RANKING_FILE = "ranking.json"
SMALLEST_REACH = 0.02  # so that a skill of next to nothing looks it


@dataclass(frozen=True)
class Row:
    name: str
    caution: str
    bar: float  # the skill, as a share of the largest in the table
    group: Group
    width: int  # in figures

    @property
    def figures(self) -> list[str]:
        """Spelt only when asked for: a page shows a few hundred of the rows."""
        return [
            percent(self.group.skill, signed=True),
            number(self.group.mae),
            number(self.group.baseline_mae),
            fixed(self.group.pearson),
            fixed(self.group.count, 0),
            number(self.group.weight, 3),
        ][: self.width]


@dataclass(frozen=True)
class Table:
    columns: list[str]  # of the figures
    rows: list[Row]
    better: int  # how many rows have a skill above zero
    mostly_small: bool  # said once, since a mark on nearly every row tells none apart


def table(run: Manifest, split: str, by: str) -> Table:
    """Series come best first. Periods and targets keep their order."""
    groups = [group for group in run.groups.get(split, []) if group.by == by]
    if by == "instrument":
        groups.sort(key=lambda group: (group.skill is None, -(group.skill or 0)))
    reach = max([SMALLEST_REACH, *(abs(group.skill or 0) for group in groups)])
    weighted = any(group.weight != group.count for group in groups)
    columns = ["Skill", "MAE", "Baseline MAE", "Pearson", "Forecasts", *["Weight"] * weighted]
    mostly_small = sum(group.caution == "too small" for group in groups) > max(len(groups) / 2, 1)
    unmarked = (None, "too small") if mostly_small else (None,)
    rows = [
        Row(
            name=group.name,
            caution="" if group.caution in unmarked else f"{group.caution} to trust",
            bar=round((group.skill or 0) / reach, 3),
            group=group,
            width=len(columns),
        )
        for group in groups
    ]
    return Table(columns, rows, sum((group.skill or 0) > 0 for group in groups), mostly_small)


def ranking(run: Manifest) -> bytes:
    """Every series' row. The page itself holds only the first few hundred."""
    rows = table(run, "test", "instrument").rows
    cells = [[row.name, row.caution, row.bar, *row.figures] for row in rows]
    return json.dumps(cells, ensure_ascii=False, separators=(",", ":")).encode()
