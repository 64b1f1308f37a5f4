"""Features as data: a graph of causal operations, which Python and the browser both run.

A node's id is a digest of its operation and inputs, so two graphs join as dictionaries do.
Every value is a float64, with NaN for a missing one. There are two kinds of node:

    row nodes     a value for each row, from that row and earlier ones of its sequence
    step nodes    some values for each origin and step ahead, as [origin, step, value]

`past`, `ahead` and `step` make step nodes. Arithmetic works on either kind, and broadcasts.
"""

from collections.abc import Container, Iterable
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, Field

Covariate = Literal["past", "known", "static"]
CalendarField = Literal[
    "share-of-day", "minute", "weekday", "day", "days-in-month", "month", "day-of-year"
]
# fmt: off
Function = Literal[
    "add", "subtract", "multiply", "divide", "remainder",
    "minimum", "maximum",  # NaN if either is
    "fmin", "fmax",  # the other, if one is NaN
    "less", "equal",  # 1 or 0, and 0 beside NaN
    "abs", "sign", "sqrt", "log", "log1p", "exp", "asinh", "sin", "cos",
    "finite",  # 1 or 0
    "where",  # the second input where the first is above 0, and otherwise the third
    "half", "single",  # rounded to the nearest float16 or float32
]
# fmt: on


class Node(BaseModel, frozen=True):
    inputs: tuple[str, ...] = ()

    @property
    def rows_back(self) -> int:
        """How far before its own row, or before the origin, it reads its inputs."""
        return 0


class Column(Node, frozen=True):
    """A column of the history. A category is its index, or -1 for one that is new."""

    op: Literal["column"] = "column"
    name: str
    kind: Covariate = "past"


class Observed(Node, frozen=True):
    """1 where a target has a value of its own, and 0 where it was filled."""

    op: Literal["observed"] = "observed"
    target: int


class Constant(Node, frozen=True):
    op: Literal["constant"] = "constant"
    value: float | None  # None is NaN


class BySeries(Node, frozen=True):
    op: Literal["by-series"] = "by-series"
    values: dict[str, float]
    default: float


class Calendar(Node, frozen=True):
    """A part of the local time, so many steps after the row's. Monday is weekday 0."""

    op: Literal["calendar"] = "calendar"
    field: CalendarField
    steps: int = 0


class Holiday(Node, frozen=True):
    """How many public holidays lie in a span around the local date, so many steps after the row's.

    With `months`, the span is so many whole months: from the date's own, or up to it where the
    date lies after the 15th.
    """

    op: Literal["holiday"] = "holiday"
    place: str
    steps: int = 0
    name: str = ""  # of the one holiday that counts; empty for all
    days: tuple[int, int] = (0, 0)  # the first and the last, counted from the date
    months: int = 0


class Arithmetic(Node, frozen=True):
    op: Literal["arithmetic"] = "arithmetic"
    function: Function


class Lag(Node, frozen=True):
    op: Literal["lag"] = "lag"
    rows: int

    @property
    def rows_back(self) -> int:
        return self.rows


class Rolling(Node, frozen=True):
    """A statistic of the finite values among the latest `rows`."""

    op: Literal["rolling"] = "rolling"
    rows: int
    statistic: Literal["mean", "max", "quantile"]
    level: float = 0.5  # of a quantile, which is interpolated linearly

    @property
    def rows_back(self) -> int:
        return self.rows - 1


class Decay(Node, frozen=True):
    """total = value + factor * the total before, where a value that is not finite counts as 0.

    The factor is its second input, and is constant within a series. This is the only operation
    with no bound on its memory, and so the only one with a state: the total before a row.
    """

    op: Literal["decay"] = "decay"
    across_gaps: bool = False  # whether the total outlives its sequence, within a series


class Across(Node, frozen=True):
    """The mean over the series whose first target is observed at the row's time.

    NaN counts as 0, and so does the mean of no series.
    """

    op: Literal["across"] = "across"


class Past(Node, frozen=True):
    """For each lag, the mean of the finite values in the `span` rows that end so far before
    the latest row that is at the step's point of the season. With a season of 1, that row is the
    origin. Only the `within` rows up to the origin count, and only those of its sequence.
    """

    op: Literal["past"] = "past"
    lags: tuple[int, ...] = (0,)
    season: int = 1
    span: int = 1
    within: int | None = None

    @property
    def rows_back(self) -> int:
        back = self.season - 1 + max(self.lags) + self.span - 1
        return max(back if self.within is None else min(back, self.within - 1), 0)


class Ahead(Node, frozen=True):
    """For each lag, a value that is known ahead, so many rows before the row forecast."""

    op: Literal["ahead"] = "ahead"
    lags: tuple[int, ...] = (0,)

    @property
    def rows_back(self) -> int:
        return max(self.lags)


class Step(Node, frozen=True):
    """The rows from the last known target value to the row forecast."""

    op: Literal["step"] = "step"


class Join(Node, frozen=True):
    """The values of its inputs side by side."""

    op: Literal["join"] = "join"


class Summary(Node, frozen=True):
    """One statistic of those of a step node's values that are not NaN; NaN if none is left."""

    op: Literal["summary"] = "summary"
    statistic: Literal["mean", "median"]


# fmt: off
Operation = Annotated[
    Column | Observed | Constant | BySeries | Calendar | Holiday | Arithmetic | Lag | Rolling
    | Decay | Across | Past | Ahead | Step | Join | Summary,
    Field(discriminator="op"),
]
# fmt: on
Graph = dict[str, Operation]


def needed(graph: Graph, outputs: Iterable[str], *, given: Container[str] = ()) -> Graph:
    """The nodes behind `outputs`, each after its inputs. Nothing behind a `given` one counts."""
    ordered: Graph = {}
    for output in outputs:
        _visit(output, graph, given, ordered)
    return ordered


def _visit(node: str, graph: Graph, given: Container[str], ordered: Graph) -> None:
    """No closure: one that calls itself would keep `given`'s arrays until a garbage collection."""
    if node not in ordered:
        for operand in () if node in given else graph[node].inputs:
            _visit(operand, graph, given, ordered)
        ordered[node] = graph[node]


@dataclass(frozen=True)
class Lookback:
    """What a forecast needs of the rows before its origin.

    It is exact given the state before row `origin - state`, or before any earlier row, and the
    rows from `run_up` before that state or from `origin - rows`, whichever is earlier.
    """

    rows: int = 0
    state: int = 0
    run_up: int = 0

    def __or__(self, other: "Lookback") -> "Lookback":
        return Lookback(*map(max, vars(self).values(), vars(other).values()))

    @property
    def in_all(self) -> int:
        return max(self.rows, self.state + self.run_up)


def lookback(graph: Graph, outputs: dict[str, int], *, given: Container[str] = ()) -> Lookback:
    """outputs: for each node, how many rows before the origin it is read."""
    rows: dict[str, int] = {}
    state: dict[str, int] = {}  # only for nodes that depend on one
    run_up = 0
    for node, operation in needed(graph, outputs, given=given).items():
        operands, back = ((), 0) if node in given else (operation.inputs, operation.rows_back)
        rows[node] = back + max((rows[operand] for operand in operands), default=0)
        if behind := [state[operand] for operand in operands if operand in state]:
            state[node] = back + max(behind)
        if operands and isinstance(operation, Decay):
            if state.get(node):
                raise ValueError("A decay cannot be resumed from earlier rows of another decay.")
            run_up, rows[node], state[node] = max(run_up, rows[node]), 0, 0
    return Lookback(
        rows=max((back + rows[node] for node, back in outputs.items()), default=0),
        state=max((back + state[n] for n, back in outputs.items() if n in state), default=0),
        run_up=run_up,
    )
