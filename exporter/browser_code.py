"""Where `site/build.mjs` leaves the scripts and styles that pages use."""

from pathlib import Path

from pastcast.errors import UserError

ASSETS = Path(__file__).parent / "assets"
PLAYGROUND = "playground"  # the folder that `pastcast.api.playground` writes
LICENCES = "licenses.txt"  # written last


def require_built() -> None:
    if not (ASSETS / LICENCES).is_file():
        raise UserError(
            "The browser code is not built. In the checkout, run: npm ci && npm run build"
        )
