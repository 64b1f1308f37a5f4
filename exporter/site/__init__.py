"""From a bundle to a static site."""

import hashlib
import shutil
from pathlib import Path

from pastcast.config.site import SiteConfig
from pastcast.errors import UserError
from pastcast.exporter.ahead.folder import AheadFolder
from pastcast.exporter.browser_code import ASSETS, LICENCES, PLAYGROUND, require_built
from pastcast.exporter.bundle.folder import EXPORT_AGAIN, Bundle
from pastcast.exporter.site.breakdown import RANKING_FILE, ranking
from pastcast.exporter.site.page import render_pages
from pastcast.exporter.site.preview import draw_preview
from pastcast.formats.live import Live
from pastcast.formats.run import Run
from pastcast.formats.staging import staged
from pastcast.terminal import log

# The styles are inline too. A user's own index.html links to the file.
ASSET_NAMES = ("app.js", "worker.js", "totals.js", "app.css", LICENCES)
PLAYGROUND_ASSETS = ("playground.js", "playground-worker.js")


def build_site(out: Path) -> Path:
    """Writes `out/site` from `out/bundle` and `out/ahead`, and returns its path."""
    bundle = Bundle.open(out)
    settings = _settings(out, bundle)
    require_built()
    calendars = sorted(x.stem for x in bundle.folder.glob(f"{PLAYGROUND}/calendars/*.zlib"))
    assets = ASSET_NAMES + (PLAYGROUND_ASSETS if calendars else ())
    files = {name: ASSETS / name for name in assets}
    files |= {path.relative_to(bundle.folder).as_posix(): path for path in bundle.public_files()}
    stable, living = [], None
    if ahead := AheadFolder.open(out, bundle):
        files |= {path.relative_to(ahead.folder).as_posix(): path for path in ahead.public_files()}
        stable, living = list(ahead.stable_files()), ahead.contents
    ranked = ranking(bundle.contents.manifest)
    # Every file but the pages lies in a folder named by its content. A cached page then finds
    # its own files or none, and never those of another build.
    versioned = f"v-{_digest(files, ranked)}"
    pages = render_pages(
        out, bundle.contents, living, settings, folder=versioned, playground=calendars
    )
    site = out / "site"
    with staged(site) as folder:
        for name, source in files.items():
            copy = folder / versioned / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
        for path in stable:
            shutil.copyfile(path, folder / path.name)
        (folder / versioned / RANKING_FILE).write_bytes(ranked)
        for name, page in pages.items():
            (folder / name).write_text(page, encoding="utf-8")
        draw_preview(bundle.contents).save(folder / "preview.png", optimize=True)
    # Without this, GitHub Pages drops a model called _lstm. It is made outside the staging, which
    # then keeps it like any file of the user's, as it may be.
    (site / ".nojekyll").touch()
    log((living or bundle.contents).holdings.sentence)
    return site


def _settings(out: Path, bundle: Bundle) -> SiteConfig:
    """The bundle is public, so only the run and `live/` know where the user's templates are."""
    if not (out / "run").is_dir():
        live = Live.of_run(out, bundle.contents.run_id)
        stored = live and live.state.templates
        templates = {"templates": (out / stored).resolve() if stored else None}
        return SiteConfig.model_validate(bundle.contents.manifest.site | templates)
    manifest = Run.open(out).manifest
    if manifest.run_id != bundle.contents.run_id:
        cause = f"{bundle.folder} comes from another run than {out / 'run'}."
        raise UserError(f"{cause} {EXPORT_AGAIN}")
    return SiteConfig.model_validate(manifest.site)


def _digest(files: dict[str, Path], generated: bytes) -> str:
    digest = hashlib.sha256(generated)
    for name, path in files.items():
        digest.update(name.encode() + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:12]
