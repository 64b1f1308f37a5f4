"""Which of the user's rows and columns can be recovered from a bundle."""

import numpy as np

from pastcast.exporter.bundle.excerpt import Excerpt
from pastcast.exporter.bundle.folder import Holdings
from pastcast.formats.run import Run


def holdings_of(run: Run, excerpt: Excerpt) -> Holdings:
    """Every model's forecasts count too: seasonal-naive repeats rows that are a season old."""
    manifest, history, origins = run.manifest, run.history(), run.test_origins().origins
    saved = [run.tested(name).record for name in run.saved]
    reach = max(record.description.lookback().rows for record in saved)
    # ETS and Theta remember a season through their state.
    reach = max(reach, *(getattr(record.model, "season", 0) for record in saved))
    firsts = origins[np.diff(history.series[origins], prepend=-1) != 0]
    firsts = np.minimum(firsts - reach, excerpt.taken[excerpt.row_bounds[:-1]])
    beginnings = np.searchsorted(history.series, excerpt.history.series[excerpt.row_bounds[:-1]])
    # A filled row repeats an earlier one.
    observed = np.append(0, np.flatnonzero(history.observed.all(axis=1)))
    latest = observed[np.searchsorted(observed, firsts.clip(0), side="right") - 1]
    first = history.time[np.maximum(latest, beginnings)].min()
    if manifest.inputs_since is not None:
        first = min(first, manifest.inputs_since)
    read = (name for x in excerpt.forecasters.values() for name in x.description.columns())
    return Holdings(
        first=manifest.clock.spell(first),
        last=manifest.clock.spell(excerpt.history.time.max()),
        columns=list(dict.fromkeys([*excerpt.history.columns, *read])),
    )
