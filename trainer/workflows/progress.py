"""Shows how a fit is going."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich import progress as bars

from pastcast import terminal
from pastcast.formats.manifest import Epoch
from pastcast.terminal import log
from pastcast.trainer.models.method import Hooks


@contextmanager
def watch(name: str, checkpoint: Path) -> Iterator[Hooks]:
    """A bar on a terminal, and a line for each epoch anywhere."""
    log(f"{'Resuming' if checkpoint.exists() else 'Fitting'} {name}.")
    columns = (bars.BarColumn(), bars.TimeRemainingColumn(), "left at most")
    display = bars.Progress(
        *columns,
        console=terminal.progress,
        transient=True,
        redirect_stdout=False,
        disable=not terminal.progress.is_terminal,
    )
    with display:
        task = display.add_task(name, total=None)

        def on_batch(done: int, total: int) -> None:
            if display.tasks[0].total is None:  # a resumed fit's speed is counted from here
                display.reset(task, completed=done, total=total)
            display.update(task, completed=done)

        def on_epoch(history: list[Epoch], _: Any) -> None:
            left = display.tasks[0].time_remaining or 0
            log(
                f"  epoch {len(history)}: training loss {history[-1].train_loss:#.5g}, validation "
                f"loss {history[-1].validation_loss:#.5g}, at most {left:.0f} s left"
            )

        yield Hooks(on_batch, on_epoch, checkpoint)
