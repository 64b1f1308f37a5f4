"""Reduces the headline network's test forecasts to what the evidence charts draw."""

import numpy as np

from pastcast.exporter.bundle.folder import ErrorSample
from pastcast.exporter.bundle.overview import summarise
from pastcast.formats.manifest import NO_CHANGE
from pastcast.formats.run import Run

SAMPLE = 600
BINS = 41  # odd, so that zero is the middle of one


def summarise_outcomes(run: Run) -> ErrorSample:
    manifest = run.manifest
    scored = run.test_origins()
    target = np.nonzero(scored.weights)[2]
    first_target = target == target[0]
    weights = scored.weights[scored.weights != 0][first_target]
    rows = run.predictions(manifest.headline, columns=["instrument", "time", "actual", "forecast"])
    rows = rows[first_target]
    levels = rows[["actual", "forecast"]].to_numpy()
    unchanged = run.predictions(NO_CHANGE, columns=["forecast"]).to_numpy()[first_target]

    # In percent, a dear instrument does not drown the others.
    in_percent = manifest.plan.logarithmic and bool((unchanged > 0).all())
    changes = (levels - unchanged) * (100 / unchanged if in_percent else 1)
    errors = changes[:, 1] - changes[:, 0]
    reach = float(np.quantile(np.abs(errors), 0.99) or np.abs(errors).max() or 1)
    counts, edges = np.histogram(errors.clip(-reach, reach), bins=BINS, range=(-reach, reach))

    sample = np.random.default_rng(0).choice(len(levels), min(SAMPLE, len(levels)), replace=False)
    first_instrument = rows[rows["instrument"] == rows["instrument"].iloc[0]]
    outline = first_instrument.drop_duplicates("time")[["actual"]].to_numpy()
    return ErrorSample(
        target=manifest.plan.targets[target[0]],
        levels=levels[sample].tolist(),
        changes=changes[sample].tolist(),
        in_percent=in_percent,
        error_edges=edges.tolist(),
        error_counts=counts.tolist(),
        bias=np.average(errors, weights=weights),
        outline=summarise(outline)[:, 0].astype(np.float32).tolist(),
    )
