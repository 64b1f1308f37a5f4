"""Which model forecasts a series, and how the forecasts add up. See `forecasting/ahead.py`."""

from pydantic import BaseModel

from pastcast.formats.dependence import Dependence
from pastcast.formats.forecaster import Layout
from pastcast.formats.timing import Timing

FEWEST_STEPS_TO_END = 10


class Lineup(BaseModel, frozen=True):
    # The headline, and then any that needs fewer rows. A series gets the first that it is long
    # enough for, with the newest weights that have not learnt what followed its last row.
    models: list[str]
    # A series whose last row lies more steps than this before the others' has ended, and gets no
    # forecast. None where each series goes on from its own end, however early.
    ended_after: int | None = None
    dependence: dict[str, Dependence] = {}  # by target, as the headline's errors showed it

    @classmethod
    def of(cls, headline: str, fallback: str | None, timing: Timing) -> "Lineup":
        models = [headline, fallback] if fallback else [headline]
        return cls(models=models, ended_after=max(timing.reach, FEWEST_STEPS_TO_END))

    def only(self, model: str) -> "Lineup":
        """Another model's errors add up much as the headline's do, but it has a bias of its own."""
        own = {
            k: x if model == self.models[0] else x.without_lean()
            for k, x in self.dependence.items()
        }
        return self.model_copy(update={"models": [model], "dependence": own})

    def dependence_or_prior(self, layout: Layout, *, series: int) -> dict[str, Dependence]:
        prior = Dependence.prior(series=series, horizon=layout.timing.horizon)
        return {target: self.dependence.get(target, prior) for target in layout.targets}
