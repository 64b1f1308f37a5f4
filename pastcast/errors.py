"""The one family of errors that a user can fix."""

import difflib
from collections.abc import Iterable


class UserError(Exception):
    """A mistake in a file, a setting or a command. The message gives the cause and the fix."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence that names the nearest choice, or lists them where none is near."""
    names = list(choices)
    nearest = difflib.get_close_matches(word, names, n=1)
    if nearest:
        return f"Did you mean {nearest[0]}?"
    return f"Choose from: {', '.join(names[:30])}."
