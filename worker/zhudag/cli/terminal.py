"""Messages and progress, on standard error. Standard output is for results."""

import shlex
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import BinaryIO, cast

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn, TimeRemainingColumn
from rich.text import Text

from zhudag.messages import plural, printable

LOG_SECONDS = 15  # between lines of progress where there is no terminal to draw a bar on

stderr = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def results_console() -> Console:
    """Standard output; or, where that is the progress bar's terminal too, the console that prints above the bar."""
    stdout = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    return stderr if stdout.file.isatty() and stderr.file.isatty() else stdout


def standard_output() -> BinaryIO:
    from zhudag.writers.edits import Screen

    return cast(BinaryIO, Screen(results_console())) if sys.stdout.isatty() else sys.stdout.buffer


def say(message: str, style: str = "") -> None:
    """Print a message on standard error, above any progress bar, with no markup interpreted."""
    stderr.print(Text("\n".join(map(printable, message.split("\n"))), style))


def review_command(store: str) -> str:
    return f"zhudag review --store {shlex.quote(store)}"


@contextmanager
def tracking(
    action: str, total: float | None = 1, *, clock: Callable[[], float] = time.monotonic
) -> Iterator[Callable[[float, str], None]]:
    """Yield `report(done, note)`, to be called as often as suits with how much of `total` is done.

    Whoever writes to a terminal meanwhile does so through `say` or `stderr`, or the bar will draw over it.
    """
    ending = [TaskProgressColumn(), TimeRemainingColumn()] if total else [TimeElapsedColumn()]
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        *ending,
        console=stderr,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
        disable=not stderr.is_interactive,
    )
    task = bar.add_task(action, total=total or None)
    logged = clock()

    def report(done: float, note: str) -> None:
        nonlocal logged
        description = f"{action}: {note}" if note else action
        bar.update(task, completed=done, description=description)
        if bar.disable and clock() - logged >= LOG_SECONDS:
            logged = clock()
            say(f"{description}, {bar.tasks[0].percentage:.0f}%" if total else description)

    if bar.disable:
        yield report
    else:
        with bar:
            yield report


@contextmanager
def progress(
    action: str, total: int | None = None, *, clock: Callable[[], float] = time.monotonic
) -> Iterator[Callable[[int], None]]:
    """Yield `advance(size)`, to be called once for each page with its share of `total` (1, if that counts pages)."""
    pages = done = 0

    def advance(size: int) -> None:
        nonlocal pages, done
        pages, done = pages + 1, done + size
        report(done, plural(pages, "page"))

    with tracking(action, total, clock=clock) as report:
        yield advance
