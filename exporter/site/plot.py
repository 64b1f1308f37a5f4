"""A small chart that needs no script. The `plot` macro draws it.

Positions are percentages of the plotting area, from its top left, so that the marks stretch
with the page while the text keeps its size.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from pastcast.exporter.site.words import fixed

Point = tuple[float, float]
LABEL_HEIGHT = 8.0
MOST_DOTS = 25  # on a line
ROW_LENGTH = 30  # characters
LARGE = ((1e12, "T"), (1e9, "B"), (1e6, "M"))


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: list[tuple[float, str]]  # (value, text)

    @classmethod
    def covering(
        cls, values: Iterable[float], title: str, *, suffix: str = "", whole: bool = False
    ) -> "Axis":
        """An axis with about four round ticks."""
        finite = [value for value in values if math.isfinite(value)] or [0.0]
        low, high = min(finite), max(finite)
        margin = (high - low) * 0.04 or abs(high) * 0.1 or 1.0
        low, high = low - margin * (low != 0), high + margin
        size = 10.0 ** math.floor(math.log10((high - low) / 6))
        step = next(size * digit for digit in (1, 2, 5, 10) if (high - low) / (size * digit) <= 6)
        step = max(step, 1) if whole else step
        unit, letter = next((pair for pair in LARGE if step >= pair[0] / 10), (1, ""))
        decimals = max(0, -math.floor(math.log10(step / unit) + 1e-9))
        marks = [step * i for i in range(math.ceil(low / step), math.floor(high / step) + 1)]
        ticks = [(mark, fixed(mark / unit, decimals) + letter + suffix) for mark in marks]
        return cls(title, low, high, ticks)

    @property
    def label_length(self) -> int:
        return max((len(text) for _, text in self.ticks), default=1)

    @property
    def ticks_in_a_row(self) -> list[tuple[float, str]]:
        """As many as fit side by side on a phone."""
        return self.ticks[:: math.ceil(len(self.ticks) * self.label_length / ROW_LENGTH) or 1]

    def share(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)


@dataclass(frozen=True)
class Mark:
    kind: str  # a class of the style sheet: line, guide, dots, cloud or bars
    colour: str
    path: str


@dataclass
class Label:
    text: str
    colour: str
    at: float


@dataclass
class Plot:
    x: Axis
    y: Axis
    description: str
    marks: list[Mark] = field(default_factory=list)
    names: list[Label] = field(default_factory=list)  # at the right, where each line ends
    notes: list[Label] = field(default_factory=list)  # on top, above each upright guide

    def line(self, points: Sequence[Point], colour: str, *, name: str, dotted: bool = True) -> None:
        self.marks.append(Mark("line", colour, "M" + "L".join(map(self._place, points))))
        if dotted and len(points) <= MOST_DOTS:
            self.dots(points, colour)
        if points:
            self._name(Label(name, colour, 100 - self.y.share(points[-1][1])))

    def guide(self, start: Point, end: Point) -> None:
        self.marks.append(Mark("guide", "muted", f"M{self._place(start)}L{self._place(end)}"))

    def upright(self, x: float, note: str) -> None:
        self.guide((x, self.y.low), (x, self.y.high))
        self.notes.append(Label(note, "ink", self.x.share(x)))

    def dots(self, points: Sequence[Point], colour: str, *, kind: str = "dots") -> None:
        # A round cap on a line of no length stays round when the chart stretches.
        path = "".join(f"M{self._place(at)}h0" for at in sorted(points))  # sorted, it compresses
        self.marks.append(Mark(kind, colour, path))

    def bars(self, edges: Sequence[float], heights: Sequence[float], colour: str) -> None:
        corners = [
            [(left, 0), (left, height), (right, height), (right, 0)]
            for left, right, height in zip(edges, edges[1:], heights, strict=False)
        ]
        path = "".join("M" + "L".join(map(self._place, bar)) + "Z" for bar in corners)
        self.marks.append(Mark("bars", colour, path))

    def _place(self, point: Point) -> str:
        return f"{round(self.x.share(point[0]), 1):g} {round(100 - self.y.share(point[1]), 1):g}"

    def _name(self, label: Label) -> None:
        self.names = sorted([*self.names, label], key=lambda name: name.at)
        for above, below in zip(self.names, self.names[1:], strict=False):
            below.at = max(below.at, above.at + LABEL_HEIGHT)
