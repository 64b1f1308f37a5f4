"""Opens a ccxt exchange, and corrects what ccxt believes of its limits and its errors."""

from collections.abc import Callable
from typing import Any

import ccxt

from pastcast.errors import UserError, did_you_mean
from pastcast.trainer.data.fetch.retrying import Reply, patiently

# ccxt takes "Unavailable For Legal Reasons" for an outage.
EVERYWHERE = {
    "enableRateLimit": True,
    "requests_trust_env": True,
    "httpExceptions": {"451": ccxt.RestrictedLocation},
}
CORRECTIONS: dict[str, dict[str, Any]] = {
    # It allows 30 requests for candles a minute, and ccxt waits 2.7 times this many milliseconds.
    "bitfinex": {
        "rateLimit": 800,
        "exceptions": {"exact": {"ERR_RATE_LIMIT": ccxt.RateLimitExceeded}},
    },
}


def open_exchange(name: str) -> Any:
    if name.lower() not in ccxt.exchanges:
        raise UserError(f"ccxt has no exchange {name}. {did_you_mean(name, ccxt.exchanges)}")
    return getattr(ccxt, name.lower())(EVERYWHERE | CORRECTIONS.get(name.lower(), {}))


def asked(request: Callable[[], Reply]) -> Reply:
    """ccxt's OperationFailed covers the network, rate limits and an exchange's passing faults."""
    return patiently(request, may_pass=ccxt.OperationFailed)
