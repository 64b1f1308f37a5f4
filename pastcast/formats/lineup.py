"""Which model forecasts a series. `forecasting/ahead.py` and `choosing.ts` read this."""

from pydantic import BaseModel

from pastcast.formats.timing import Timing

FEWEST_STEPS_TO_END = 10


class Lineup(BaseModel, frozen=True):
    # The headline, and then any that needs fewer rows. A series gets the first that it is long
    # enough for, with the newest weights that have not learnt what followed its last row.
    models: list[str]
    # A series whose last row lies more steps than this before the others' has ended, and gets no
    # forecast. None where each series goes on from its own end, however early.
    ended_after: int | None = None

    @classmethod
    def of(cls, headline: str, fallback: str | None, timing: Timing) -> "Lineup":
        models = [headline, fallback] if fallback else [headline]
        return cls(models=models, ended_after=max(timing.reach, FEWEST_STEPS_TO_END))
