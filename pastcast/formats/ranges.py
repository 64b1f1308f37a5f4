"""Roughly which values of each column the models learnt from. It is fit to be published."""

from pydantic import BaseModel

Bounds = list[tuple[float, float] | None]  # by series, rounded outwards; None where it had no rows


class ColumnRange(BaseModel):
    name: str
    is_flag: bool  # whether it holds only 0 and 1
    tested: Bounds  # over the rows that the tested weights learnt from
    newest: Bounds  # over all rows of the run


class Ranges(BaseModel):
    series: list[str]
    columns: list[ColumnRange]  # the targets, and the known covariates that are numbers
