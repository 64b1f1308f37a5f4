"""The audit of a table, with the periods and the window that a run would give it."""

from pastcast.config import Config
from pastcast.errors import UserError
from pastcast.formats.audit import Audit
from pastcast.trainer.data.audit import audit_table, patterns
from pastcast.trainer.data.table import Table
from pastcast.trainer.task.planning import choose_holidays, choose_periods, choose_window


def audit(table: Table, config: Config) -> Audit:
    try:
        periods = choose_periods(table, config)
    except UserError:
        periods = None
    past = table.before(periods.test_start) if periods else table
    window = choose_window(table, config)
    is_set = config.forecast.holidays is not None
    holidays = patterns.of_holidays(table, choose_holidays(past, config), is_set=is_set)
    return audit_table(table, periods=periods, window=window, holidays=holidays)
