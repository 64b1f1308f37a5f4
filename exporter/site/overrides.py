"""A user's templates: how they are found, and their mistakes."""

import re
import traceback
from pathlib import Path

import jinja2

from pastcast.errors import UserError, did_you_mean

ORIGINALS = jinja2.PackageLoader("pastcast.templates", "")
# Also what an editor or a slip makes of ".html". Hidden files and folders are nobody's templates.
TEMPLATE_NAME = re.compile(
    r"(?!(.*/)?\.)(.*/)?(?P<stem>[^/]*?)(\.(html?|jinja2?|j2)(\.txt)?)+", re.I
)


def loader(overrides: Path | None) -> jinja2.BaseLoader:
    """The user's templates come first, and reach the originals as `pastcast/NAME`."""
    if overrides is None:
        return ORIGINALS
    if not overrides.is_dir():
        raise UserError(f"site.templates must be a folder, and there is none at {overrides}.")
    users = jinja2.FileSystemLoader(overrides, encoding="utf-8-sig")
    _refuse_unused(overrides, users.list_templates())
    return jinja2.ChoiceLoader([users, ORIGINALS, jinja2.PrefixLoader({"pastcast": ORIGINALS})])


def mistake(error: Exception, overrides: Path) -> str:
    """Jinja puts the templates' own lines into a traceback."""
    places = [
        f"{frame.filename}, line {frame.lineno}"
        for frame in traceback.extract_tb(error.__traceback__)
        if Path(frame.filename).is_relative_to(overrides)
    ]
    cause = str(error)
    if isinstance(error, RecursionError):
        cause = "it uses itself. The original of a template is pastcast/NAME."
    return f"A template has a mistake, in {places[-1] if places else overrides}: {cause}"


def _refuse_unused(overrides: Path, files: list[str]) -> None:
    """A template must replace an original, or be named in quotes by another of the user's."""
    originals = [name for name in ORIGINALS.list_templates() if name.endswith(".html")]
    stems = {name: found["stem"] for name in files if (found := TEMPLATE_NAME.fullmatch(name))}
    texts = {name: (overrides / name).read_text("utf-8", errors="replace") for name in stems}
    for name, stem in stems.items():
        mention = re.compile(rf"""["']({re.escape(name)}|{re.escape(stem)})["']""")
        used = any(mention.search(text) for other, text in texts.items() if other != name)
        if name not in originals and not used:
            raise UserError(
                f"{overrides / name} replaces no template, and none of yours includes it. "
                f"{did_you_mean(name.lower(), originals)}"
            )
