"""A progress bar for work that turns out to be slow, shown only on a terminal."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from time import monotonic

PATIENCE_SECONDS = 0.5


@contextmanager
def progress(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Give a function to call with each amount of work done. The bar vanishes at the end."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield lambda amount: None
        return
    due = monotonic() + PATIENCE_SECONDS
    done = 0.0
    show: Callable[..., None] | None = None

    def advance(amount: float) -> None:
        nonlocal done, show
        done += amount
        if show is None and monotonic() >= due:
            from rich.console import Console
            from rich.progress import Progress

            bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            show = partial(bar.update, bar.add_task(description, total=total, completed=int(done)))
            cleanup.enter_context(bar)
        if show:
            show(completed=done)

    with ExitStack() as cleanup:
        yield advance
