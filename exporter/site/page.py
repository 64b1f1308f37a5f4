"""Renders the pages. `docs/site.md` lists what a template is given."""

import itertools
import tomllib
from pathlib import Path

import jinja2

from pastcast.config.site import SiteConfig
from pastcast.errors import UserError
from pastcast.exporter.ahead.folder import AheadContents
from pastcast.exporter.browser_code import ASSETS
from pastcast.exporter.bundle.folder import Contents
from pastcast.exporter.bundle.replay import RANGES
from pastcast.exporter.site import breakdown, charts, diagram, overrides, track, words
from pastcast.exporter.site.contents import contents_of
from pastcast.formats.manifest import Manifest
from pastcast.formats.studies import Backtest, Sweep, read_study

PAGES = ("index.html", "embed.html")
OTHER_COLOURS = [f"other-{number}" for number in range(1, 19)]  # as in the style sheet
MOST_ROWS = 200  # of a table with a row for each series


def render_pages(
    out: Path,
    contents: Contents,
    ahead: AheadContents | None,
    settings: SiteConfig,
    *,
    folder: str,
    playground: list[str],
) -> dict[str, str]:
    """By file name. `folder` holds their other files. Studies are read from `out` afresh.

    `playground` names the calendars of that page. With none, there is no such page.
    """
    manifest = contents.manifest
    units = settings.units_of(manifest.plan.targets)
    environment = jinja2.Environment(
        loader=overrides.loader(settings.templates),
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
        "playground": playground,
        "replay": contents.replay.model_dump()
        | {
            "folder": folder,
            "months": manifest.clock.months,
            "calendar": _calendar(manifest, ahead),
            "units": units,
            "noun": manifest.series_noun,
            "ahead": _index(ahead),
            "whatIf": (out / "bundle" / f"{RANGES}.json").is_file(),
        },
        "ahead": ahead,
        "home": settings.url and settings.url.removesuffix("index.html").rstrip("/") + "/",
        "holdings": (ahead or contents).holdings,
        "outcomes": contents.outcomes,
        "downloads": contents.downloads,
        "backtest": read_study(out, Backtest),
        "sweep": read_study(out, Sweep),
        "colours": _colours(manifest),
        "asset": lambda name: (ASSETS / name).read_text(encoding="utf-8"),
        "contents_of": contents_of,
        "most_rows": MOST_ROWS,
        "breakdown": breakdown,
        "charts": charts,
        "diagram": diagram,
        "tracking": track,
        "words": words,
    }
    pages = (*PAGES, "playground.html") if playground else PAGES
    try:
        return {name: environment.get_template(name).render() for name in pages}
    except Exception as error:  # A user's template can raise anything.
        if settings.templates is None:
            raise
        raise UserError(overrides.mistake(error, settings.templates)) from None


def _index(ahead: AheadContents | None) -> dict[str, object] | None:
    """`AheadIndex` of `site/app/data/replay.ts`."""
    if not ahead or not (issue := ahead.issue):
        return None
    facts = issue.model_dump(include={"last", "issued", "baseline", "learnt", "known"})
    return issue.source.model_dump() | facts | {"learntUntil": issue.learnt_until}


def _calendar(manifest: Manifest, ahead: AheadContents | None) -> dict[str, object]:
    """What `site/app/age.ts` needs to tell when the last period forecast ends."""
    clock, closed = manifest.clock, []
    if clock.roll and ahead and ahead.issue:  # a date may roll past a holiday
        year = int(str(clock.spell(ahead.issue.last))[:4])
        closed = clock.closed_days(year - 1, year + 1)
    resampled = "step" in tomllib.loads(manifest.config).get("data", {})
    return clock.model_dump() | {"closed_days": closed, "resampled": resampled}


def _colours(manifest: Manifest) -> dict[str, str]:
    """The style sheet's name for each model's colour. The network in focus is always `model`."""
    others = [name for name in manifest.models if name != manifest.point_baseline]
    others.sort(key=lambda name: (name == manifest.headline, not manifest.models[name].verdict))
    colours = dict(zip([*others, words.RAW], itertools.cycle(OTHER_COLOURS), strict=False))
    return colours | {manifest.point_baseline: "rival"}
