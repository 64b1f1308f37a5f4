"""Forecasts that were made elsewhere, scored like a baseline's. They never reach a model.

reading     a column of the data or a table of forecasts, as rows of the history
scoring     each beside the run's own forecasts, on the rows that it covers
"""
