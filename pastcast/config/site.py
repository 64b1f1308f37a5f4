"""The `[site]` table: the page's own words."""

from pathlib import Path

from pydantic import field_validator

from pastcast.config.section import Section


class SiteConfig(Section):
    description: str = ""
    units: str = ""
    credit: str = ""
    url: str = ""  # where the site is published; link previews need a full address
    templates: Path | None = None

    @field_validator("url")
    @classmethod
    def _is_a_web_address(cls, url: str) -> str:
        if url and not url.lower().startswith(("https://", "http://")):
            raise ValueError("give the full address, starting with https://")
        return url
