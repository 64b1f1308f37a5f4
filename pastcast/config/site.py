"""The `[site]` table: the page's own words."""

from pathlib import Path

from pydantic import field_validator

from pastcast.config.section import Section
from pastcast.errors import UserError, did_you_mean


class SiteConfig(Section):
    description: str = ""
    units: str | dict[str, str] = ""  # of every target, or by target
    credit: str = ""
    url: str = ""  # where the site is published; link previews need a full address
    templates: Path | None = None
    ahead: bool = True  # whether the site shows the forecast ahead, its plan and the record
    playground: bool = True  # whether it has the page for a visitor's own series

    def units_of(self, targets: list[str]) -> list[str]:
        if isinstance(self.units, str):
            return [self.units] * len(targets)
        for name in self.units:
            if name not in targets:
                raise UserError(
                    f"site.units names {name}, which is no target. {did_you_mean(name, targets)}"
                )
        return [self.units.get(target, "") for target in targets]

    @field_validator("url")
    @classmethod
    def _is_a_web_address(cls, url: str) -> str:
        if url and not url.lower().startswith(("https://", "http://")):
            raise ValueError("give the full address, starting with https://")
        return url
