"""What a later release stored is refused as such, whatever fields it has."""

import pytest

from pastcast.errors import UserError
from pastcast.formats.live import Live
from pastcast.formats.record import Record
from pastcast.formats.run import Run
from pastcast.formats.studies import check_studies

READERS = {
    "run/run.json": lambda out: Run.open(out).manifest,
    "live/live.json": lambda out: Live(out / "live").state,
    "record/format.json": lambda out: Record(out).check(),
    "backtest/backtest.json": check_studies,
    "sweep/sweep.json": check_studies,
}


@pytest.mark.parametrize("name", READERS)
def test_a_newer_format_is_told_from_damage(tmp_path, name):
    (path := tmp_path / name).parent.mkdir()
    for content, cause in (('{"format": 99}', "newer pastcast"), ('{"form', "damaged")):
        path.write_text(content)
        with pytest.raises(UserError, match=cause):
            READERS[name](tmp_path)
