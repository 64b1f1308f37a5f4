"""What the commands do, as functions. A user's mistake raises `UserError`."""

from pastcast.api.stages import build, export, predict, report, site, train
from pastcast.errors import UserError

__all__ = ["UserError", "build", "export", "predict", "report", "site", "train"]
