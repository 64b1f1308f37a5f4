"""Starts a headless Chromium that talks to nobody on its own."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from pastcast.errors import UserError, require_extra

if TYPE_CHECKING:
    from playwright.sync_api import Browser

PROGRAMS = ("chromium", "chromium-browser")
QUIET = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
)


@contextmanager
def chromium() -> Iterator["Browser"]:
    """The Chromium on the PATH, or else the one that Playwright installed."""
    require_extra("verify", "playwright")
    from playwright.sync_api import Error, sync_playwright

    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        except Error as error:
            raise UserError(
                f"Chromium did not start ({error.message.splitlines()[0]}). "
                "Put chromium on the PATH, or run: python -m playwright install chromium"
            ) from error
        with closing(browser):
            yield browser
