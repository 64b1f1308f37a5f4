"""A loopback server that pages and fails as the exchanges' and Yahoo's hosts do."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pandas as pd
import pytest

from pastcast.trainer.data.fetch import retrying


class Host(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        query, status, reply = dict(parse_qsl(url.query)), 200, "crumb"
        if url.path.endswith(("/OHLC", "/hist", "/klines")):
            self.server.requests.append((time.monotonic(), query))
            faults = self.server.faults
            status, reply = (
                faults.pop(0) if faults else (200, self.latest_or_paged(url.path, query))
            )
            return self.answer(status, reply)
        if url.path.endswith("/candles") or "period1" in query:
            self.server.requests.append((time.monotonic(), query))
            status = self.server.statuses.pop(0) if self.server.statuses else 200
        if status != 200:
            reply = {"message": "Too many requests" if status == 429 else "Down"}
        elif url.path.endswith("/candles"):
            status, reply = self.candles(query)
        elif "/chart/" in url.path:
            status, reply = self.chart(query, known=url.path.endswith("ABC"))
        elif url.path == "/products":
            reply = [{"id": "BTC-USD", "base_currency": "BTC", "quote_currency": "USD"}]
        elif url.path.endswith("/quote"):
            reply = {"quoteResponse": {"result": [], "error": None}}
        elif url.path == "/currencies":
            reply = []
        elif url.path.endswith("/search"):
            reply = {"quotes": [], "news": []}
        self.answer(status, reply)

    def latest_or_paged(self, path, query):
        if path.endswith("/OHLC"):  # Kraken ignores `since` beyond its latest 720
            rows = [[t, "2", "9", "1", "3", "3", "0.5", 1] for t in self.server.times[-720:]]
            return {"error": [], "result": {"BTCUSD": rows}}
        start = int(query.get("start") or query["startTime"])
        rows = [[t * 1000, 2, 3, 9, 1, 0.5] for t in self.server.times if t * 1000 >= start]
        return rows[:500]

    def answer(self, status, reply):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def candles(self, query):
        """At most 300, newest first, with the low before the open, and one from before `start`."""
        step = int(query["granularity"])
        start, end = (pd.Timestamp(query[key]).timestamp() for key in ("start", "end"))
        if end - start > 300 * step:
            return 400, {"message": "granularity too small for the requested time range"}
        times = [t for t in self.server.times if start - step <= t <= end]
        return 200, [[t, 1, 9, 2, 3 + t % 7 / 2, 0.5] for t in reversed(times)]

    def chart(self, query, known):
        if not known:
            error = {"code": "Not Found", "description": "No data found, symbol may be delisted"}
            return 404, {"chart": {"result": None, "error": error}}
        start, end = int(query.get("period1", 0)), int(query.get("period2", 2**40))
        times = [t for t in self.server.times if start <= t < end]
        closes = [self.server.level + t // 86_400 % 5 for t in times]
        quote = dict.fromkeys(["open", "high", "low", "close", "volume"], closes)
        meta = {"instrumentType": "FUTURE", "exchangeTimezoneName": "UTC", "currency": "USD"}
        meta |= {"validRanges": ["1d", "max"], "priceHint": 2}
        indicators = {"quote": [quote if times else {}], "adjclose": [{"adjclose": closes}]}
        result = {"meta": meta, "timestamp": times, "indicators": indicators}
        return 200, {"chart": {"result": [result], "error": None}}

    def log_message(self, *_):
        pass


@contextmanager
def hosting(monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Host)
    server.url = f"http://127.0.0.1:{server.server_port}"
    server.requests, server.statuses, server.times, server.level = [], [], [], 100
    server.faults = []
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setattr(retrying, "WAITS", (0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    server.shutdown()
    server.server_close()


def as_coinbase(host, monkeypatch):
    ccxt = pytest.importorskip("ccxt")

    class Local(ccxt.coinbaseexchange):
        def __init__(self, config):
            urls = {"api": {"public": host.url, "private": host.url}}
            super().__init__(config | {"urls": urls, "rateLimit": 20})

    monkeypatch.setattr(ccxt, "coinbaseexchange", Local)
