"""Waits out a rate limit or a brief outage."""

import time
from collections.abc import Callable
from typing import TypeVar

from pastcast.terminal import log

Reply = TypeVar("Reply")
# In seconds. Exchanges commonly block for a minute.
WAITS = (1, 4, 15, 60)


def patiently(request: Callable[[], Reply], *, may_pass: type[Exception]) -> Reply:
    for seconds in WAITS:
        try:
            return request()
        except may_pass as error:
            log(f"The request failed ({type(error).__name__}). Trying again in {seconds} s.")
            time.sleep(seconds)
    return request()
