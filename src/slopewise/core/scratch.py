"""Temporary files, which are removed when the process ends or is told to stop."""

from __future__ import annotations

import atexit
import os
import signal
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

_STOPS = [stop for stop in signal.Signals if stop.name in ("SIGTERM", "SIGHUP")]
_files: set[Path] = set()

piped: list[Path] = []
"""The copies of what was read from pipes. No path says where those data came from."""


def create(folder: Path, mode: int = 0o600) -> tuple[Path, BinaryIO]:
    """A new file, open for writing. It is on the list before it exists, so no signal misses it."""
    path = folder / f".slopewise-{os.urandom(8).hex()}.tmp"
    _files.add(path)
    _hand_over(signal.SIG_DFL, _stop)
    try:
        return path, open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode))
    except OSError:
        remove(path)
        raise


def remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
    _files.discard(path)
    if not _files:
        _hand_over(_stop, signal.SIG_DFL)


def _hand_over(old: object, new: signal._HANDLER) -> None:
    """A program's own handlers are left alone: if they end it, they do so through `atexit`."""
    for stop in _STOPS:
        if signal.getsignal(stop) == old:
            with suppress(ValueError):  # Only the main thread may set a handler.
                signal.signal(stop, new)


@atexit.register
def _remove_all() -> None:
    for path in list(_files):
        remove(path)


def _stop(number: int, frame: object) -> None:
    """Tidy up, and then die of the signal as the process would have."""
    _remove_all()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


if hasattr(os, "register_at_fork"):
    # A pool ends its workers with SIGTERM, and their parent still needs its files.
    os.register_at_fork(after_in_child=_files.clear)
