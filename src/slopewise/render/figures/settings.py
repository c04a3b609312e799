"""Keep a user's matplotlib settings out of our figures, and ours out of theirs."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import RLock
from typing import Any

# Journals refuse the Type 3 fonts that are matplotlib's default. A salt fixes an SVG's ids.
_OURS = {"pdf.fonttype": 42, "ps.fonttype": 42, "svg.hashsalt": "slopewise"}
# The settings are global, so two threads would restore each other's.
_LOCK = RLock()


def load_matplotlib() -> None:
    """Importing it fails if MPLBACKEND names a backend that is not installed. We need none."""
    if "matplotlib" in sys.modules or not os.environ.get("MPLBACKEND"):
        return
    backend = os.environ.pop("MPLBACKEND")
    try:
        import matplotlib
    finally:
        os.environ["MPLBACKEND"] = backend
    with suppress(ValueError):
        matplotlib.rcParams["backend"] = backend


@contextmanager
def own_settings(*spared: str) -> Iterator[None]:
    """matplotlib's defaults, but for settings whose names start as one of `spared` does."""
    import matplotlib

    defaults: Any = matplotlib.rcParamsDefault
    settings: Any = {n: defaults[n] for n in defaults if not n.startswith(("backend", *spared))}
    with _LOCK, matplotlib.rc_context(settings | _OURS):
        yield
