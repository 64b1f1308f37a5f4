"""From a user's file or folder to a `Table`."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from pastcast.clock import DAY, Clock
from pastcast.config import DataConfig
from pastcast.errors import UserError, did_you_mean
from pastcast.trainer.table import Table


def find_column(name: str, columns: Iterable[str], *, setting: str) -> str:
    names = list(columns)
    for column in sorted(names, key=lambda column: column != name):
        if column.casefold() == name.casefold():
            return column
    raise UserError(f"{setting} is {name}, which is not a column. {did_you_mean(name, names)}")


def read_table(data: DataConfig) -> Table:
    if data.path is None:
        raise UserError(f"Pass the data file with --data. {data.how_to_get or ''}")
    frames = []
    for path in sorted(data.path.iterdir()) if data.path.is_dir() else [data.path]:
        frame = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)
        frame = frame.rename(columns={data.instrument or "Ticker": "Ticker"})
        frames.append(frame if "Ticker" in frame else frame.assign(Ticker=path.name.split(".")[0]))
    frame = pd.concat(frames, ignore_index=True)
    codes, names = pd.factorize(frame.pop("Ticker"), sort=True)
    raw = frame.pop(frame.columns[0])
    stamps = pd.to_datetime(raw, utc=True, unit="s" if raw.dtype.kind == "i" else None)
    time = stamps.dt.as_unit("us").astype("int64").to_numpy()
    columns = frame.select_dtypes(["number", "bool"]).astype("float64")
    known = ("open", "high", "low", "close", "volume")
    roles = {name.lower(): name for name in columns if name.lower() in known}
    if "Adj Close" in columns:
        for role in known[:3]:
            columns[roles[role]] *= columns["Adj Close"] / columns[roles["close"]]
        roles["close"] = "Adj Close"
    wanted = data.target or roles.get("close", columns.columns[0])
    targets = [
        find_column(name, columns, setting="data.target")
        for name in ([wanted] if isinstance(wanted, str) else wanted)
    ]
    order = np.lexsort((time, codes))
    order = order[columns[targets].notna().any(axis=1).to_numpy()[order]]
    weekend = (stamps.dt.weekday >= 5).mean() > 0.1
    step = int(np.median(np.diff(time[order])))
    clock = Clock(
        kind="continuous" if weekend else "sessions",
        step=min(step, DAY),
        timezone=data.timezone or "UTC",
    )
    columns = columns.iloc[order].reset_index(drop=True)
    return Table(clock, list(names), codes[order], time[order], columns, targets, roles)
