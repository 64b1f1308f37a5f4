"""Opens a built site or a converted model in Chromium, and compares its numbers with Python's."""

import hashlib
import json
import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from pastcast.errors import UserError
from pastcast.exporter.conversion.browser import chromium
from pastcast.exporter.serving import serving

# In the network's own units, and relative to outputs that are larger than 1.
TOLERANCE = 1e-4
PATIENCE_SECONDS = 300
ASK_PAGE = """seconds => Promise.race([
    (async () => { await pastcast.ready; return pastcast.check(); })(),
    new Promise((_, reject) => setTimeout(reject, seconds * 1000, new Error("it never answered"))),
])"""


@dataclass(frozen=True)
class Verification:
    """`gaps` is each model's worst gap from Python. `faults` has a sentence for each mismatch."""

    gaps: dict[str, float]
    faults: list[str]

    @property
    def ok(self) -> bool:
        return not self.faults


def verify_folder(folder: Path) -> Verification:
    root = next((one for one in (folder / "site", folder) if (one / "index.html").is_file()), None)
    models = sorted(root.rglob("model.json")) if root else []
    if root is None or not models:
        raise UserError(
            f"{folder} holds no site and no converted model. "
            "Make one with `pastcast build` or `pastcast convert`."
        )
    damaged = [
        f"The weights of {path} are not those that were written."
        for path in models
        if not _weights_intact(path)
    ]
    # Playwright cannot start in a thread that has an event loop, as a notebook's has.
    with serving(root) as url, ThreadPoolExecutor(1) as thread:
        page = thread.submit(_check_page, url).result()
    return Verification(page.gaps, page.faults + damaged)


def _weights_intact(path: Path) -> bool:
    """A wrong weight can leave the checked outputs alone, but not the checksum."""
    try:
        model = json.loads(path.read_bytes())
        shards = [name for group in model["weightsManifest"] or [] for name in group["paths"]]
        digest = hashlib.sha256(b"".join((path.parent / name).read_bytes() for name in shards))
        return bool(digest.hexdigest() == model["userDefinedMetadata"]["weightsSha256"])
    except (OSError, ValueError, KeyError):
        return False


def _check_page(url: str) -> Verification:
    with chromium() as browser:
        from playwright.sync_api import Error

        page = browser.new_page()
        try:
            page.goto(url, timeout=PATIENCE_SECONDS * 1000)
            reported = page.evaluate(ASK_PAGE, PATIENCE_SECONDS)
        except Error as error:
            cause = error.message.splitlines()[0].removeprefix("Page.evaluate: ")
            return Verification({}, [f"The page could not run its models: {cause}"])
    gaps = {name: math.inf if math.isnan(gap) else float(gap) for name, gap in reported.items()}
    faults = [
        f"{name} differs from Python by {gap:.1e}, and {TOLERANCE:.0e} is allowed."
        for name, gap in gaps.items()
        if gap > TOLERANCE
    ]
    return Verification(gaps, faults if gaps else ["The page checked no model."])
