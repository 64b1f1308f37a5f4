"""A site's replay, as a notebook displays it."""

from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pastcast.exporter.serving import serving

_SERVERS = ExitStack()  # they run until the notebook's kernel stops


@cache
def _address(site: Path) -> str:
    return _SERVERS.enter_context(serving(site))


@dataclass(frozen=True)
class NotebookView:
    address: str
    height: int

    @classmethod
    def of(cls, site: Path, *, height: int) -> "NotebookView":
        return cls(_address(site.resolve()), height)

    def _repr_html_(self) -> str:
        return (
            f'<iframe src="{self.address}embed.html" title="The replay" width="100%" '
            f'height="{int(self.height)}" style="border: 0"></iframe>'
            f'<p><a href="{self.address}" target="_blank">Open the whole page</a></p>'
        )
