"""What an audit found: printed by `audit`, stored in a run, and shown on the site."""

from pydantic import BaseModel


class Finding(BaseModel):
    kind: str
    time: str | int | None
    message: str  # what was found, and what was done about it
    instrument: str | None = None


class InstrumentSummary(BaseModel):
    name: str
    rows: int
    first: str | int
    last: str | int
    first_value: float
    last_value: float
    empty_rows: int = 0
    absent_rows: int = 0
    # The share of expected rows that have a value, in equal slices of the whole file's span.
    coverage: list[float] = []


class Correlations(BaseModel):
    columns: list[str] = []
    matrix: list[list[float | None]] = []


class Audit(BaseModel):
    instruments: list[InstrumentSummary]
    findings: list[Finding]
    step: str = ""  # in words: "1 minute, around the clock"
    choices: list[str] = []  # which columns were chosen, and why
    correlations: Correlations = Correlations()
