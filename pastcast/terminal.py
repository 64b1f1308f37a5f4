"""Results go to standard output, progress and logs to standard error. Text is never markup."""

from rich.console import Console

results = Console(markup=False, highlight=False, emoji=False)
progress = Console(stderr=True, markup=False, highlight=False, emoji=False)


def log(message: str) -> None:
    progress.print(message, soft_wrap=True)
