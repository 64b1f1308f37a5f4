"""Findings about suspect values. They quote ratios, since the audit is published."""

import numpy as np

from pastcast.formats.audit import Finding
from pastcast.formats.manifest import Periods
from pastcast.trainer.data.findings import findings_at, first_few
from pastcast.trainer.data.reading.names import role_columns
from pastcast.trainer.data.spikes import spike_mask
from pastcast.trainer.data.splits import split_rows
from pastcast.trainer.data.table import Table, series_slices

SHORTEST_FLAT_RUN = 10


def _prices(table: Table) -> list[str]:
    return [name for role, name in table.roles.items() if role != "volume"]


def spikes(table: Table) -> list[Finding]:
    slices = series_slices(table.series)
    columns = {name: table.columns[name].to_numpy() for name in table.targets + _prices(table)}
    masks = {
        name: np.concatenate([spike_mask(values[rows]) for rows in slices])
        for name, values in columns.items()
    }

    def message(row: int) -> str:
        names = [name for name, mask in masks.items() if mask[row]]
        action = "It is not the target, and is kept as it is."
        if set(names) & set(table.targets):
            action = (
                "In training, the row is left out of the scalers and the samples. "
                "In validation and the test, it is kept and scored."
            )
        return f"A one-row spike in {', '.join(names)}, far from the rows on each side. {action}"

    rows = np.flatnonzero(np.any(list(masks.values()), axis=0))
    in_target = np.any([masks[name][rows] for name in table.targets], axis=0)
    return findings_at(table, "spike", rows, message, severity=in_target.astype(int))


def likely_splits(table: Table) -> list[Finding]:
    if not table.is_market:
        return []
    claims, used = role_columns(list(table.columns)), table.roles["close"]
    close = claims.get("close", [used])[0] if used in claims.get("adjusted", []) else used
    rows = split_rows(dict(table.columns), table.roles | {"close": close}, series=table.series)
    values, action = table.columns[close].to_numpy(), f"{used} is used instead."
    if close == used:
        action = "The prices are kept as they are, and no forecast across it is scored."

    def message(row: int) -> str:
        ratio = values[row] / values[:row][values[:row] > 0][-1]
        return (
            f"{close} {'falls' if ratio < 1 else 'rises'} by a factor of about "
            f"{max(ratio, 1 / ratio):.1f} and stays there, as at an unadjusted split. {action}"
        )

    return findings_at(table, "split", rows, message)


def non_positive_values(table: Table) -> list[Finding]:
    prices, is_low = _prices(table), {}
    for name in table.targets + prices:
        values = table.columns[name].to_numpy()
        # Among counts, a zero is ordinary.
        if name in prices or ((values <= 0).mean() < 0.01 and not (values == 1).any()):
            is_low[name] = values <= 0

    def message(row: int) -> str:
        names = ", ".join(name for name, mask in is_low.items() if mask[row])
        return f"A zero or negative value, in {names}. It is kept, and forecasts stay finite."

    rows = np.flatnonzero(np.any(list(is_low.values()), axis=0))
    return findings_at(
        table, "non-positive-price" if table.roles else "non-positive-value", rows, message
    )


def highs_below_lows(table: Table) -> list[Finding]:
    if not {"high", "low"} <= table.roles.keys():
        return []
    high, low = (table.roles[role] for role in ("high", "low"))
    rows = np.flatnonzero(table.columns[high] < table.columns[low])
    message = f"{high} is below {low}. The row is kept as it is."
    return findings_at(table, "high-below-low", rows, message)


def flat_runs(table: Table, name: str) -> list[Finding]:
    values = table.columns[name].to_numpy()
    same = (values[1:] == values[:-1]) & (table.series[1:] == table.series[:-1])
    starts, stops = np.flatnonzero(np.diff(same, prepend=False, append=False)).reshape(-1, 2).T
    is_long = stops - starts + 1 >= SHORTEST_FLAT_RUN
    starts, lengths = starts[is_long], (stops - starts + 1)[is_long]

    def message(row: int) -> str:
        length = lengths[np.searchsorted(starts, row)]
        return f"{name} is flat for {length:,} rows, as when a feed is stale. They are kept."

    return findings_at(table, "flat-run", starts, message, severity=lengths)


def outside_training_range(table: Table, periods: Periods) -> list[Finding]:
    shares = []
    targets = {name: table.columns[name].to_numpy() for name in table.targets}
    for rows in series_slices(table.series):
        # The periods' edges, as row numbers.
        start, validation, test, end = rows.start + np.searchsorted(
            table.time[rows],
            [periods.train_start, periods.validation_start, periods.test_start, periods.test_end],
        )
        for name, values in targets.items():
            training, tested = values[start:validation], values[test:end]
            low, high = (edge.reduce(training, initial=np.nan) for edge in (np.fmin, np.fmax))
            outside = (tested < low) | (tested > high)
            if outside.any():
                shares.append((int(outside.sum()), len(tested), name, test + outside.argmax()))
    findings = (
        Finding(
            kind="outside-training-range",
            time=table.clock.spell(table.time[row]),
            message=f"{count:,} of {total:,} test values of {name} lie outside the training "
            "range, from this one on. They are scored like any other. Forecasts of changes cope "
            "with that, and forecasts of scaled levels may not.",
            instrument=table.series_names[table.series[row]],
        )
        for count, total, name, row in sorted(shares, reverse=True)
    )
    return first_few(findings, of=len(shares), counting="series" if len(targets) == 1 else "cases")
