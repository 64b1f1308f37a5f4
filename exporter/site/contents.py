"""The contents bar, read from the sections that the templates gave."""

from dataclasses import dataclass
from html.parser import HTMLParser


@dataclass
class Entry:
    id: str
    label: str


def contents_of(page: str) -> list[Entry]:
    """Each `<section>` with an id, under its `data-contents`, `aria-label` or `<h2>`."""
    reader = _Reader()
    reader.feed(page)
    return [entry for entry in reader.entries if entry.label]


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.entries: list[Entry] = []
        self.in_heading = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        if tag == "section" and (name := given.get("id")):
            label = given.get("data-contents") or given.get("aria-label")
            self.entries.append(Entry(name, label or ""))
        if tag == "h2":
            self.in_heading = bool(self.entries) and not self.entries[-1].label

    def handle_endtag(self, tag: str) -> None:
        self.in_heading &= tag != "h2"

    def handle_data(self, data: str) -> None:
        if self.in_heading:
            self.entries[-1].label += data
