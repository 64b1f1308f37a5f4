"""The one family of errors that a user can fix."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path


class UserError(Exception):
    """A mistake in a file, a setting or a command. The message gives the cause and the fix."""


class AlertError(Exception):
    """An update did all its work, and some series' outcomes lie far outside their bands."""


@contextmanager
def reading_stored(path: Path, *, fix: str) -> Iterator[None]:
    """Blames a failure inside on `path`, which pastcast wrote. So keep only its reading inside."""
    try:
        yield
    except (UserError, PermissionError, MemoryError, ImportError):
        raise
    except Exception as error:  # Each format's reader has errors of its own.
        if not path.exists():
            raise UserError(f"{path} is missing. {fix}") from error
        cause = str(error).partition("\n")[0][:120] or type(error).__name__
        raise UserError(f"{path} is damaged or cut short ({cause}). {fix}") from error


def require_extra(extra: str, *libraries: str) -> None:
    if not all(map(find_spec, libraries)):
        command = f"python -m pip install {' '.join(libraries)}"
        raise UserError(f"This needs pastcast's extra {extra}. Add it: {command}")


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence that names the nearest choice, or lists them where none is near."""
    names = list(choices)
    nearest = difflib.get_close_matches(word, names, n=1)
    if nearest:
        return f"Did you mean {nearest[0]}?"
    return f"Choose from: {', '.join(names[:30])}."
