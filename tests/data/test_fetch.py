"""The real ccxt and yfinance, against a loopback server that pages and fails as their hosts do."""

import time
from datetime import date
from urllib.parse import urlsplit

import pandas as pd
import pytest

from pastcast.api.data import audit, fetch
from pastcast.errors import UserError
from tests.data.exchanges import as_coinbase, hosting

START = 1_704_067_200  # 2024-01-01
TWO_DAYS = {"start": date(2024, 1, 1), "end": date(2024, 1, 3), "step": "1m"}


@pytest.fixture
def host(monkeypatch):
    with hosting(monkeypatch) as server:
        yield server


@pytest.fixture
def get_candles(host, monkeypatch, tmp_path):
    as_coinbase(host, monkeypatch)
    host.times = [START + 60 * n for n in range(3000) if n % 50 and not 700 < n < 1400]
    return lambda symbol="BTC/USD", **options: fetch(
        symbol, exchange="coinbaseexchange", out=tmp_path / "btc.csv", **options
    )


def saved_times(path):
    return pd.to_datetime(pd.read_csv(path).iloc[:, 0]).dt.as_unit("s").astype("int64").tolist()


def test_candles_are_paged_across_an_outage_and_a_rate_limit(host, get_candles):
    host.statuses = [200, 429, 429]
    path = get_candles(**TWO_DAYS)
    wanted = [t for t in host.times if t < START + 2 * 86_400]
    assert saved_times(path) == wanted
    [summary] = audit(path).instruments
    assert (summary.rows, summary.last_value) == (len(wanted), 3 + wanted[-1] % 7 / 2)
    assert host.requests[-1][0] - host.requests[0][0] > 0.015 * (len(host.requests) - 2)


def test_an_interrupted_download_resumes_where_it_stopped(host, get_candles, tmp_path):
    host.statuses = [200, 503, 503, 503]
    with pytest.raises(UserError, match="same command"):
        get_candles(**TWO_DAYS)
    with (tmp_path / "btc.csv").open("a") as file:
        file.write("2024-01-01T05:01:00Z,2,9")
    host.requests.clear()
    path = get_candles(**TWO_DAYS | {"start": None})
    assert host.requests[0][1]["start"].startswith("2024-01-01T05:00")
    assert saved_times(path) == [t for t in host.times if t < START + 2 * 86_400]
    before = path.read_bytes()
    assert get_candles(**TWO_DAYS).read_bytes() == before


def test_the_unfinished_candle_is_dropped(host, get_candles, monkeypatch):
    monkeypatch.setattr("ccxt.coinbaseexchange.milliseconds", lambda _: (START + 630) * 1000)
    assert saved_times(get_candles(start=date(2024, 1, 1), step="1m"))[-1] == START + 540


def test_an_empty_reply_is_an_error(host, get_candles, tmp_path):
    every_time, host.times = host.times, []
    with pytest.raises(UserError, match="sent no 1m candles"):
        get_candles(**TWO_DAYS)
    assert not (tmp_path / "btc.csv").exists()
    host.times = every_time[:100]
    with pytest.raises(UserError, match="What came before is saved"):
        get_candles(**TWO_DAYS)


def test_another_file_is_never_touched_and_a_typo_gets_a_hint(get_candles, write):
    with pytest.raises(UserError, match="Did you mean BTC/USD"):
        get_candles("BTCUSD", **TWO_DAYS)
    mine = write("Date,Close\n2024-01-01,1", "btc.csv")
    with pytest.raises(UserError, match="not a download of"):
        get_candles(**TWO_DAYS)
    assert mine.read_text() == "Date,Close\n2024-01-01,1"


def test_an_edited_download_is_refused_and_keeps_its_last_line(get_candles):
    path = get_candles(**TWO_DAYS)
    path.write_text(edited := path.read_text() + "My notes\nare here")
    with pytest.raises(UserError, match="was edited"):
        get_candles(**TWO_DAYS)
    assert path.read_text() == edited


@pytest.fixture
def get_from(host, monkeypatch, tmp_path):
    """Real exchange classes, on a clock that stands at the last candle and that waiting moves."""
    ccxt = pytest.importorskip("ccxt")
    from requests import Session

    send = Session.request
    host.waited = []

    def to_loopback(session, method, url, **options):
        parts = urlsplit(url)
        return send(session, method, f"{host.url}{parts.path}?{parts.query}", **options)

    def load_markets(exchange):
        market = {"id": "BTCUSD", "symbol": "BTC/USD", "base": "BTC", "quote": "USD"}
        return exchange.set_markets([market | {"type": "spot", "spot": True}])

    monkeypatch.setattr(Session, "request", to_loopback)
    monkeypatch.setattr(ccxt.Exchange, "load_markets", load_markets)
    monkeypatch.setattr(
        ccxt.Exchange, "milliseconds", lambda _: (host.times[-1] + sum(host.waited)) * 1000
    )
    monkeypatch.setattr(time, "sleep", host.waited.append)
    host.times = minutes(3000)
    return lambda exchange, start=date(2024, 1, 1): fetch(
        "BTC/USD", exchange=exchange, step="1m", start=start, out=tmp_path / "btc.csv"
    )


def minutes(count):
    return [START + 60 * n for n in range(count)]


def test_an_exchange_that_sends_only_its_latest_candles_leaves_no_hole(host, get_from):
    with pytest.raises(UserError, match=r"only its latest 720 .* --start 2024-01-02"):
        get_from("kraken")
    assert saved_times(get_from("kraken", date(2024, 1, 2))) == minutes(2999)[-719:]
    host.times = minutes(3719)  # the first candle that it sends is the next one
    path = get_from("kraken")
    assert saved_times(path) == minutes(3718)[2280:]
    before = path.read_bytes()
    for missed in (1, 500, 5000):
        host.times = minutes(3718 + 720 + missed)
        with pytest.raises(UserError, match="would leave a hole"):
            get_from("kraken")
        assert path.read_bytes() == before


def test_a_pair_that_was_listed_after_the_start_begins_at_its_listing(host, get_from, capsys):
    assert saved_times(get_from("binance", date(2023, 1, 1))) == host.times[:-1]
    assert "no candles from 2023-01-01T00:00:00Z to 2024-01-01" in capsys.readouterr().err


def test_bitfinex_gets_at_most_30_requests_a_minute(host, get_from):
    get_from("bitfinex")
    assert len(host.requests) > 5
    assert sum(host.waited) >= 2 * (len(host.requests) - 1)


@pytest.mark.parametrize(
    ("exchange", "status", "reply"),
    [
        ("bitfinex", 429, {"error": "ERR_RATE_LIMIT"}),
        ("bitfinex", 200, {"error": "ERR_RATE_LIMIT"}),
        ("binance", 500, {"code": -1001, "msg": "Internal error; unable to process your request."}),
        ("binance", 503, {"code": -1008, "msg": "Server is currently overloaded."}),
    ],
)
def test_a_passing_failure_is_tried_again(host, get_from, exchange, status, reply):
    host.faults = [(status, reply)] * 2
    assert saved_times(get_from(exchange)) == host.times[:-1]


def test_a_refused_location_is_not_tried_again(host, get_from):
    host.faults = [(451, {"code": 0, "msg": "Service unavailable from a restricted location"})] * 3
    with pytest.raises(UserError, match="does not serve your country"):
        get_from("binance")
    assert len(host.requests) == 1


@pytest.fixture
def get_daily(host, monkeypatch, tmp_path, tmp_path_factory):
    yfinance = pytest.importorskip("yfinance")
    from curl_cffi.requests import Session

    send = Session.request

    def to_loopback(session, method, url, **options):
        return send(session, method, host.url + urlsplit(url).path, **options)

    monkeypatch.setattr(Session, "request", to_loopback)
    yfinance.set_tz_cache_location(str(tmp_path_factory.getbasetemp() / "yfinance"))
    today = int(time.time()) // 86_400 * 86_400
    host.times = list(range(today - 9 * 86_400, today + 1, 86_400))
    return lambda symbol="ABC", **options: fetch(symbol, out=tmp_path / "abc.csv", **options)


def test_daily_bars_leave_out_today_and_follow_a_revision(host, get_daily, capsys):
    host.statuses = [429, 429]
    end = pd.Timestamp(host.times[5], unit="s").date()
    assert saved_times(get_daily(end=end)) == host.times[:5]
    assert "personal use" in capsys.readouterr().err
    host.level = 50
    path = get_daily()
    assert saved_times(path) == host.times[:-1]
    assert audit(path).instruments[0].first_value < 60


def test_a_failed_or_shorter_reply_from_yahoo_changes_nothing(host, get_daily, tmp_path):
    with pytest.raises(UserError, match="delisted"):
        get_daily("NOPE")
    before = get_daily().read_bytes()
    for fewer in (host.times[3:], []):
        host.times = fewer
        with pytest.raises(UserError, match="Yahoo sent"):
            get_daily()
    assert (tmp_path / "abc.csv").read_bytes() == before


def test_an_unknown_isin_and_an_old_yfinance_are_named(get_daily, monkeypatch):
    with pytest.raises(UserError, match="Invalid ISIN number: US0000000002"):
        get_daily("US0000000002")
    monkeypatch.delattr("yfinance.config")
    with pytest.raises(UserError, match="--upgrade yfinance"):
        get_daily()
