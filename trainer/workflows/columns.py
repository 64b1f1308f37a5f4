"""Which of a file's columns a run uses, and why it leaves out the others."""

from pastcast.config import Config
from pastcast.formats.manifest import ColumnUse
from pastcast.trainer.data.table import Table
from pastcast.trainer.features.choice import MOST_DEFAULT_COLUMNS, left_out_because
from pastcast.trainer.features.dataset import Dataset
from pastcast.trainer.models.networks.imported.description import described
from pastcast.trainer.workflows.importing import imported_models


def column_uses(table: Table, dataset: Dataset, config: Config) -> list[ColumnUse]:
    task, forecast = dataset.task, config.forecast
    read = dataset.describe(past=dataset.past).columns()
    for model in imported_models(config).values():
        read |= described(model, dataset).columns()
    notes = dict.fromkeys(task.plan.targets, "the target")
    notes |= {name: f"{kind} covariate" for name, kind in read.items() if name not in notes}
    notes |= {name: f"named by {setting}" for setting, name in table.setting_columns.items()}
    notes |= dict.fromkeys(table.rivals, "a rival forecast")
    uses = [ColumnUse(name=name, used=True, note=note) for name, note in notes.items()]
    for name in (name for name in table.columns if name not in notes):
        reason = "forecast.features does not name it" if forecast.features else None
        reason = reason or left_out_because(task, name)
        reason = reason or f"only the first {MOST_DEFAULT_COLUMNS} columns are used by default"
        uses.append(
            ColumnUse(name=name, used=False, note=f"{reason}; forecast.extra_features adds it")
        )
    note = "it holds text; data.known or data.static adds it as a category"
    return uses + [ColumnUse(name=name, used=False, note=note) for name in table.text_columns]


def in_words(uses: list[ColumnUse]) -> list[str]:
    """A line for the columns used, and one for each reason to leave some out."""
    by_note: dict[tuple[bool, str], list[str]] = {}
    for use in uses:
        by_note.setdefault((use.used, use.note), []).append(use.name)
    parts = {key: f"{', '.join(names)} ({key[1]})" for key, names in by_note.items()}
    used = "; ".join(part for (is_used, _), part in parts.items() if is_used)
    return [
        f"Columns used: {used}.",
        *(f"Left out: {x}." for key, x in parts.items() if not key[0]),
    ]
