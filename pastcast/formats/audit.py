"""What an audit found: printed by `audit`, stored in a run, and shown on the site."""

from pydantic import BaseModel

# The kinds whose messages quote a cell, to help find it, and what is published instead.
_WITHOUT_CELLS = {
    "unreadable-number": "A cell here is not a number. Such cells count as empty.",
    "unreadable-time": "Rows with no readable time were left out.",
    "stray-time": "A row lies years away from every other time. It was left out.",
    "empty-instrument": "Series with no value of the target were left out.",
}


class Finding(BaseModel):
    kind: str
    time: str | int | None
    message: str  # what was found, and what was done about it
    instrument: str | None = None

    def public(self) -> "Finding":
        time = None if self.kind == "stray-time" else self.time  # it may be any mistyped number
        message = _WITHOUT_CELLS.get(self.kind, self.message)
        return self.model_copy(update={"time": time, "message": message})


class InstrumentSummary(BaseModel):
    name: str
    rows: int
    first: str | int
    last: str | int
    first_value: float | None = None
    last_value: float | None = None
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

    def public(self) -> "Audit":
        """What may be published: the same, with no cell's value."""
        blank = {"first_value": None, "last_value": None}
        return self.model_copy(
            update={
                "instruments": [one.model_copy(update=blank) for one in self.instruments],
                "findings": [finding.public() for finding in self.findings],
            }
        )
