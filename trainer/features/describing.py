"""From expressions to the description that a forecaster stores."""

from collections.abc import Sequence
from dataclasses import dataclass

from pastcast.formats.forecaster import Description, Frame, Input, Inputs
from pastcast.trainer.features.expressions import Expression, constant, graph_of
from pastcast.trainer.features.signals import Signals

CALENDAR = "the calendar"
LARGEST_INPUT = 20.0


@dataclass(frozen=True)
class Reading:
    """An `Input`, before it is stored."""

    name: str
    values: Expression
    group: str
    port: str = "steps"


@dataclass(frozen=True)
class Units:
    """A `Frame`, before it is stored. Each list has a step node for each target."""

    anchor: Sequence[Expression]
    scale: Sequence[Expression] = ()  # 1 if empty
    logarithmic: bool = False
    from_last_value: bool = False

    @classmethod
    def of_transform(cls, signals: Signals) -> "Units":
        return cls(
            anchor=[target.anchor.past() for target in signals.targets],
            scale=[target.scale.past() for target in signals.targets],
            logarithmic=signals.transform.logarithmic,
            from_last_value=signals.transform.from_last_value,
        )


def bounded(values: Expression, limit: float = LARGEST_INPUT) -> Expression:
    """Safe to feed to a model: a missing value is 0."""
    return values.clip(-limit, limit).or_else(0)


def describe(
    signals: Signals,
    units: Units,
    *,
    window: int = 1,
    past: Sequence[Reading] = (),
    origin: Sequence[Sequence[Reading]] = (),
    steps: Sequence[Sequence[Reading]] = (),
    growth: list[list[float]] | None = None,
    fewest_rows: int = 1,
) -> Description:
    """`origin` and `steps` are by target."""
    scale = units.scale or [constant(1)] * len(units.anchor)
    nonnegative = [target.nonnegative.past() for target in signals.targets]
    readings = [*past, *(reading for target in (*origin, *steps) for reading in target)]
    frame = [*units.anchor, *scale, *nonnegative, *signals.limits]
    return Description(
        layout=signals.layout,
        graph=graph_of([*(x.values for x in readings), *frame]),
        inputs=Inputs(
            window=window,
            past=_stored(past),
            origin=list(map(_stored, origin)),
            steps=list(map(_stored, steps)),
        ),
        frame=Frame(
            anchor=[node.id for node in units.anchor],
            scale=[node.id for node in scale],
            nonnegative=[node.id for node in nonnegative],
            limits=[node.id for node in signals.limits],
            logarithmic=units.logarithmic,
            from_last_value=units.from_last_value,
            growth=growth or [],
        ),
        fewest_rows=max(fewest_rows, window) + signals.plan.timing.delay * (window == 1),
    )


def _stored(readings: Sequence[Reading]) -> list[Input]:
    return [Input(name=x.name, node=x.values.id, group=x.group, port=x.port) for x in readings]
