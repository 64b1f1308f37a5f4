"""The `[backtest]` and `[sweep]` tables."""

from pastcast.config.section import Section


class BacktestConfig(Section):
    folds: int = 3
