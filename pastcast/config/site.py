"""The `[site]` table: the page's own words."""

from pathlib import Path

from pastcast.config.section import Section


class SiteConfig(Section):
    description: str = ""
    units: str = ""
    credit: str = ""
    url: str = ""
    templates: Path | None = None
