"""The one family of errors that a user can fix."""

import difflib
from collections.abc import Iterable
from importlib.util import find_spec


class UserError(Exception):
    """A mistake in a file, a setting or a command. The message gives the cause and the fix."""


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
