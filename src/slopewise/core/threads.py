"""Work on several chunks at once, with results in order, so that threads never change an answer."""

from __future__ import annotations

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextvars import copy_context
from functools import partial, reduce
from itertools import chain, islice
from threading import Lock, local
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS, _ROWS_FOR_THREADS = 8, 50_000
_own = local()


def thread_count() -> int:
    """The cores that this process may use, or fewer if `OMP_NUM_THREADS` says so."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores or 1, int(asked) if asked.isdecimal() else _MOST_THREADS))


def _pool(threads: int) -> ThreadPoolExecutor:
    """Threads that last keep their caches and their allocators' memory from pass to pass.

    Each caller has its own, since another's might be waiting for a lock that it holds. A forked
    child has none of its parent's.
    """
    from concurrent.futures import ThreadPoolExecutor

    pools: dict[tuple[int, int], ThreadPoolExecutor] = vars(_own).setdefault("pools", {})
    if (key := (os.getpid(), threads)) not in pools:
        mark = partial(setattr, _own, "in_pool", True)
        pools[key] = ThreadPoolExecutor(threads, "slopewise", mark)
    return pools[key]


def map_ahead(
    work: Callable[[Item], Result], items: Iterable[Item], most: float = math.inf
) -> Iterator[Result]:
    """`map`, with at `most` the next few results made in threads while the caller uses the last."""
    from concurrent.futures import wait

    # One of our threads must not wait for the others, which might all be waiting too.
    if (threads := thread_count()) == 1 or hasattr(_own, "in_pool"):
        yield from map(work, items)
        return
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            # The context holds NumPy's settings for errors.
            pending.append(_pool(threads).submit(copy_context().run, work, item))
            if len(pending) > min(threads, most):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        wait([future for future in pending if not future.cancel()])


def fold_in_threads(
    items: Iterable[Item],
    summarise: Callable[[Item], Result],
    merge: Callable[[Result, Result], Result],
) -> Result:
    """Summarise each item, and merge earlier with later."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) == 1:
        return summarise(first[0])
    with ONE_BLAS_THREAD:
        # A list iterator lets go of its list at the end, and `chain` then holds no early item.
        queue = chain(iter(first), items)
        del first
        return reduce(merge, map_ahead(summarise, queue))


def each_of(work: Callable[[Item], Result], items: Iterable[Item], rows: int) -> list[Result]:
    """The result of each of many refits. On few `rows` they would only queue for the GIL."""
    if rows < _ROWS_FOR_THREADS:
        return list(map(work, items))
    with ONE_BLAS_THREAD:
        return list(map_ahead(work, items))


class _OneBlasThread:
    """BLAS's own threads gain little on thin blocks and fight ours, so they rest while we fold."""

    def __init__(self) -> None:
        self._lock, self._users = Lock(), 0
        if hasattr(os, "register_at_fork"):
            # A child must not inherit the lock from a thread that it does not have.
            os.register_at_fork(after_in_child=lambda: setattr(self, "_lock", Lock()))
        self._controller: Any = None
        self._limit: Any = None

    def __enter__(self) -> None:
        from threadpoolctl import ThreadpoolController

        with self._lock:
            self._controller = self._controller or ThreadpoolController()
            if not self._users:
                self._limit = self._controller.limit(limits=1, user_api="blas")
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.restore_original_limits()


ONE_BLAS_THREAD = _OneBlasThread()
