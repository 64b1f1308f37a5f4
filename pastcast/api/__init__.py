"""What the commands do, as functions. A user's mistake raises `UserError`."""

from pastcast.api.conversion import convert, verify
from pastcast.api.data import audit, fetch, init
from pastcast.api.forecasts import Prediction, cross_validate, forecast, load, predict
from pastcast.api.stages import build, export, report, show, site, train, update
from pastcast.api.studies import backtest, sweep
from pastcast.errors import AlertError, UserError

__all__ = [
    "AlertError",
    "Prediction",
    "UserError",
    "audit",
    "backtest",
    "build",
    "convert",
    "cross_validate",
    "export",
    "fetch",
    "forecast",
    "init",
    "load",
    "predict",
    "report",
    "show",
    "site",
    "sweep",
    "train",
    "update",
    "verify",
]
