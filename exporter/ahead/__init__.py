"""From `live/` and `record/` to what the site shows of them. It needs a bundle, but no run."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from pastcast.exporter.ahead import downloads, groups
from pastcast.exporter.ahead.folder import (
    CONTENTS,
    PATH,
    STABLE,
    AheadContents,
    AheadFolder,
    AheadHoldings,
    Issue,
    published_live,
    stamp_of,
)
from pastcast.exporter.ahead.latest import Latest, rounded
from pastcast.exporter.ahead.table import MOST_SERIES, table_of
from pastcast.exporter.bundle.folder import Bundle, Holdings
from pastcast.formats.manifest import Manifest
from pastcast.formats.record import Record, Summary
from pastcast.formats.staging import staged


def export_ahead(out: Path, summarise: Callable[[Manifest], Summary]) -> None:
    """Writes `out/ahead`, unless it is up to date. `summarise` scores the record."""
    bundle = Bundle.open(out)
    live = published_live(out, bundle)
    if not live or AheadFolder(out / "ahead").shows(stamp := stamp_of(out)):
        return
    manifest, skipped = bundle.contents.manifest, live.state.skipped
    record = Record(out)
    entries = record.current(manifest.plan.targets).drop(
        columns=["scale", "outcome_time", "is_corrected"]
    )
    latest = Latest.of(live, record.forecasts)
    with staged(out / "ahead") as folder:
        files = Bundle(folder)
        files.downloads.mkdir()
        (folder / STABLE).mkdir()
        files.write_json(f"{PATH}/skipped", list(skipped.items()))
        record_files, record_rows = downloads.write_record(entries, files.downloads)
        contents = AheadContents(
            issue=latest and _write_issue(latest, bundle, files),
            skipped=dict(list(skipped.items())[:MOST_SERIES]),
            skipped_count=len(skipped),
            series_count=_series_count(bundle, latest),
            record=summarise(manifest),
            record_files=record_files,
            record_rows=record_rows,
            holdings=_holdings(bundle.contents.holdings, latest, entries),
        )
        if not latest:  # a script that reads the address finds no rows, and not an old forecast
            downloads.write_csv(pd.DataFrame(columns=downloads.COLUMNS), folder / STABLE)
        (folder / CONTENTS).write_text(contents.model_dump_json(), encoding="utf-8")
        AheadFolder(folder).stamp_path.write_bytes(stamp.encode())


def _write_issue(latest: Latest, bundle: Bundle, files: Bundle) -> Issue:
    state, manifest, excerpt = latest.live.state, bundle.contents.manifest, latest.excerpt
    table, all_rows = table_of(latest, manifest)
    if table.kind != "steps":
        files.write_json(f"{PATH}/table", all_rows)
    origin = excerpt.origins[excerpt.history.time[excerpt.origins].argmax()]
    first, last = excerpt.history.time[origin + excerpt.layout.timing.leads[[0, -1]]]
    steps, totals, grids = rounded(latest.steps), rounded(latest.totals), {}
    if not manifest.plan.prices:  # whose sum means nothing
        groups.write_groups(latest, files)
        grids = groups.grids(latest, steps)
    return Issue(
        source=latest.write(files, tested=bundle),
        origin=excerpt.history.time[origin],
        first=first,
        last=last,
        issued=max(latest.recorded["issued"].dropna(), default=None),
        headline=state.headline,
        fallback=next((x for x in state.lineup.models[1:] if x in set(totals["model"])), None),
        baseline=state.baseline,
        known=manifest.plan.known,
        learnt=[x for x, y in excerpt.forecasters.items() if y.description.learnt_until],
        learnt_until=state.learnt_until,
        table=table,
        csv_files=downloads.write_csv(steps, files.folder / STABLE),
        workbook=downloads.write_workbook(steps, totals, grids, manifest.clock, files.downloads),
    )


def _series_count(bundle: Bundle, latest: Latest | None) -> int:
    tested = json.loads((bundle.folder / bundle.contents.replay.path / "names.json").read_bytes())
    return len({*tested, *(latest.totals["instrument"] if latest else ())})


def _holdings(tested: Holdings, latest: Latest | None, entries: pd.DataFrame) -> AheadHoldings:
    spelt = [*entries["origin"].unique(), *entries["time"][entries["actual"].notna()].unique()]
    times: list[Any] = [tested.first, tested.last, *map(type(tested.first), spelt)]
    columns, planned = tested.columns, []
    if latest:
        history, layout = latest.excerpt.history, latest.excerpt.layout
        planned = [name for name in layout.known if name in history.columns]
        held = history.time if planned else history.time[~history.ahead]
        times += map(layout.clock.spell, (history.time.min(), held.max()))
        grouping = [name for name in layout.static if name in latest.live.state.labels]
        columns = list(dict.fromkeys([*columns, *history.columns, *grouping]))
    return AheadHoldings(first=min(times), last=max(times), columns=columns, planned=planned)
