"""The record's scores, for the terminal."""

from pastcast.formats.record import Promise, Summary, Track
from pastcast.reporting.run import figure, interval, new_table, percent
from pastcast.terminal import results


def print_record(record: Summary) -> None:
    if not record.issued:
        return
    results.print(
        f"Forecasts in the record: {record.issued:,}. With their outcome: {record.scored:,}. "
        f"Backfilled, which is to say issued after their time: {record.backfilled:,}."
        + f" Outcomes corrected: {record.corrected:,}."
        * bool(record.corrected)
    )
    tracks = {name: x for name, x in (("live", record.live), ("backfilled", record.backfill)) if x}
    if tracks:
        _print_tracks(tracks, record.promised)
    for name, rival in record.rivals.items():
        results.print(
            f"Overrides from {name}: {rival.issued:,}. With their outcome: {rival.scored:,}. "
            f"Backfilled: {rival.backfilled:,}."
        )
        for kind, found in (("Live", rival.live), ("Backfilled", rival.backfill)):
            if found:
                results.print(f"{kind}: {found.sentence}")
    for alert in record.alerts:
        results.print(f"Alert. {alert.message}")


def _print_tracks(tracks: dict[str, Track], promised: Promise) -> None:
    table = new_table("forecasts", "scored", "MAE", "baseline's", "skill", "90% band")
    for name, track in tracks.items():
        errors = map(figure, (track.mae, track.baseline_mae))
        table.add_row(
            name, f"{track.count:,}", *errors, interval(track.skill), percent(track.coverage)
        )
    table.add_row("the test", "", "", "", interval(promised.skill), percent(promised.coverage))
    results.print(table)
    for name, track in tracks.items():
        for warning in track.warnings:
            results.print(f"Warning, on the {name} forecasts. {warning}")
