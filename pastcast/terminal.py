"""Results go to standard output, progress and logs to standard error. Text is never markup."""

import shlex

from rich.console import Console

results = Console(markup=False, highlight=False, emoji=False)
progress = Console(stderr=True, markup=False, highlight=False, emoji=False)


def log(message: str) -> None:
    progress.print(message, soft_wrap=True)


def suggest(*words: object) -> None:
    """Logs the command to run next."""
    log(f"Next: {shlex.join(['pastcast', *map(str, words)])}")
