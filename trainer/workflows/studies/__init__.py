"""Many fits before the test period. `docs/backtests-and-sweeps.md` describes them.

folds       the periods and series of each fit
search      the settings that a sweep tries
jobs        what a worker gets and gives, and the fits that an output folder keeps
workers     runs jobs in local processes, or on a Dask cluster
fits        the work itself: the only module here that starts Keras
backtest, sweep     from a config to a study's record
"""
