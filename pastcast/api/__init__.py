"""What the commands do, as functions. A user's mistake raises `UserError`."""

from pastcast.api.conversion import convert, verify
from pastcast.api.data import audit, fetch, init
from pastcast.api.stages import build, export, predict, report, show, site, train, update
from pastcast.api.studies import backtest, sweep
from pastcast.errors import UserError

__all__ = [
    "UserError",
    "audit",
    "backtest",
    "build",
    "convert",
    "export",
    "fetch",
    "init",
    "predict",
    "report",
    "show",
    "site",
    "sweep",
    "train",
    "update",
    "verify",
]
