"""Polars waits for ever in a process that was forked after its threads had started."""

from __future__ import annotations

import os
import sys
from functools import cache
from threading import Thread

from slopewise.core.errors import SlopewiseError

_PATIENCE_SECONDS = 3
_FIRST_PROCESS = os.getpid()


def polars_works() -> bool:
    # A worker may have been forked before it imported this module.
    workers = sys.modules.get("multiprocessing")
    is_child = os.getpid() != _FIRST_PROCESS or (workers and workers.parent_process())
    return not is_child or _answers(os.getpid())


@cache
def _answers(process: int) -> bool:
    """Nothing tells whether the parent had started the threads, so each process tries them once."""
    import polars as pl

    query = Thread(target=pl.LazyFrame({"a": [1, 2]}).sum().collect, daemon=True)
    query.start()
    query.join(_PATIENCE_SECONDS)
    return not query.is_alive()


def require_polars() -> None:
    if not polars_works():
        raise SlopewiseError(
            "These data are read with Polars, which cannot run in a process that was forked from "
            "one that had used it. Start the workers with multiprocessing.get_context('spawn'), "
            "or use threads."
        )
