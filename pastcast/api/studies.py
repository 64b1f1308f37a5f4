"""Backtests and sweeps: many fits, none of which sees the test period."""

from pathlib import Path
from typing import TYPE_CHECKING

from pastcast.config import Data, Settings, load_source
from pastcast.formats.staging import check_replaceable, locked
from pastcast.terminal import suggest

if TYPE_CHECKING:
    from pastcast.formats.studies import Backtest, Sweep


def backtest(
    source: "Data | None" = None,
    *,
    data: "Data | None" = None,
    out: str | Path | None = None,
    settings: Settings = (),
    workers: int | None = None,
    scheduler: str | None = None,
) -> "Backtest":
    """Fits the config on rolling-origin folds, and writes the result to `out/backtest`.

    The first four arguments are those of `train`. Fits run in `workers` local processes, or on
    the Dask cluster whose `scheduler` is given. The result is the same either way.
    """
    from pastcast.formats.studies import write_study
    from pastcast.trainer.workflows.studies.backtest import run_backtest
    from pastcast.trainer.workflows.studies.workers import Workers

    loaded = load_source(source, data=data, settings=settings)
    folder, pool = Path(out) if out else Path("out", loaded.name), Workers(workers, scheduler)
    with locked(folder):
        check_replaceable(folder / "backtest", writes=["backtest.json"])
        record = run_backtest(loaded, out=folder, workers=pool)
        write_study(folder, record)
    return record


def sweep(
    source: "Data | None" = None,
    *,
    data: "Data | None" = None,
    out: str | Path | None = None,
    settings: Settings = (),
    workers: int | None = None,
    scheduler: str | None = None,
) -> "Sweep":
    """Ranks the trials of the config's `[sweep]` table, and writes the result to `out/sweep`.

    The best trial's config is `out/sweep/winner.toml`. The arguments are those of `backtest`.
    """
    from pastcast.formats.studies import winner_path, write_study
    from pastcast.trainer.workflows.studies.sweep import run_sweep
    from pastcast.trainer.workflows.studies.workers import Workers

    loaded = load_source(source, data=data, settings=settings)
    folder, pool = Path(out) if out else Path("out", loaded.name), Workers(workers, scheduler)
    with locked(folder):
        check_replaceable(folder / "sweep", writes=["sweep.json", winner_path(folder).name])
        record, winner = run_sweep(loaded, out=folder, workers=pool)
        write_study(folder, record, winner=winner)
    suggest("build", winner_path(folder), "--out", folder)
    return record
