"""Renders the pages. `docs/site.md` lists what a template is given."""

import itertools
import traceback
from pathlib import Path

import jinja2

from pastcast.config.site import SiteConfig
from pastcast.errors import UserError, did_you_mean
from pastcast.exporter.browser_code import ASSETS
from pastcast.exporter.bundle.folder import Contents
from pastcast.exporter.site import charts, words
from pastcast.formats.manifest import Manifest
from pastcast.formats.studies import read_backtest, read_sweep

OWN_TEMPLATES = jinja2.PackageLoader("pastcast.templates", "")
PAGES = ("index.html", "embed.html")
OTHER_COLOURS = [f"other-{number}" for number in range(1, 6)]


def render_pages(
    out: Path, contents: Contents, settings: SiteConfig, *, folder: str
) -> dict[str, str]:
    """By file name. `folder` holds their other files. Studies are read from `out` afresh."""
    manifest = contents.manifest
    environment = jinja2.Environment(
        loader=_loader(settings.templates),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= words.FILTERS
    environment.globals |= {
        "run": manifest,
        "headline": manifest.models[manifest.headline],
        "site": settings.model_copy(update={"templates": None}),
        "folder": folder,
        "replay": contents.replay | {"folder": folder},
        "outcomes": contents.outcomes,
        "downloads": contents.downloads,
        "backtest": read_backtest(out),
        "sweep": read_sweep(out),
        "colours": _colours(manifest),
        "asset": lambda name: (ASSETS / name).read_text(encoding="utf-8"),
        "charts": charts,
        "words": words,
    }
    try:
        return {name: environment.get_template(name).render() for name in PAGES}
    except Exception as error:  # A user's template can raise anything.
        if settings.templates is None:
            raise
        raise UserError(_mistake(error, settings.templates)) from None


def _mistake(error: Exception, templates: Path) -> str:
    """Jinja puts the templates' own lines into a traceback."""
    places = [
        f"{frame.filename}, line {frame.lineno}"
        for frame in traceback.extract_tb(error.__traceback__)
        if Path(frame.filename).is_relative_to(templates)
    ]
    cause = str(error)
    if isinstance(error, RecursionError):
        cause = "it uses itself. The original of a template is pastcast/NAME."
    return f"A template has a mistake, in {places[-1] if places else templates}: {cause}"


def _loader(overrides: Path | None) -> jinja2.BaseLoader:
    """The user's templates come first, and reach the originals as `pastcast/NAME`."""
    if overrides is None:
        return OWN_TEMPLATES
    if not overrides.is_dir():
        raise UserError(f"site.templates must be a folder, and there is none at {overrides}.")
    users = jinja2.FileSystemLoader(overrides, encoding="utf-8-sig")
    own = [name for name in OWN_TEMPLATES.list_templates() if name.endswith(".html")]
    given = [name for name in users.list_templates() if name.endswith(".html")]
    if given and not set(given) & set(own):
        raise UserError(
            f"Nothing in {overrides} replaces a template. {did_you_mean(given[0], own)}"
        )
    originals = jinja2.PrefixLoader({"pastcast": OWN_TEMPLATES})
    return jinja2.ChoiceLoader([users, OWN_TEMPLATES, originals])


def _colours(manifest: Manifest) -> dict[str, str]:
    """The style sheet's name for each model's colour. The network in focus is always `model`."""
    others = [name for name in manifest.models if name != manifest.point_baseline]
    others.sort(key=lambda name: (name == manifest.headline, name not in manifest.networks))
    colours = dict(zip(others, itertools.cycle(OTHER_COLOURS), strict=False))
    return colours | {manifest.point_baseline: "rival"}
