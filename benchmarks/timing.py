"""Give each contender in a race its best time, and measure memory."""

import ctypes
import gc
import math
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

from threadpoolctl import threadpool_limits

SECONDS_A_TURN, SLOW = 0.1, 0.7
PAUSE = 0.15
"""Thread pools spin for a moment after their work, which would slow the next contender."""


def timed(work):
    start = time.perf_counter()
    answer = work()
    return time.perf_counter() - start, answer


def quickest(ways):
    """Of a peer's several ways to do a job, the one that suits it best."""
    if callable(ways):
        return ways

    def best(work):
        times = []
        for threads in None, 1:
            with threadpool_limits(threads, "blas"):
                time.sleep(PAUSE)
                times += [timed(work)[0] for _ in range(2)]
        return min(times)

    return min(ways, key=best)


def best_times(contenders):
    """The best time and the answer of each.

    They take turns. The first keeps its defaults, and the others also try BLAS on one thread. A
    turn starts after a pause and goes on back to back, since some are far quicker before their
    allocator gives its memory up.
    """
    first = {name: timed(work) for name, work in contenders.items()}
    best = {name: seconds for name, (seconds, _) in first.items()}
    for turn, threads in enumerate([None, 1, None]):
        for name, work in contenders.items():
            slow = best[name] > SLOW
            if slow and turn == 2:
                continue
            repeats = (
                1
                if slow
                else max(4 if best[name] < SLOW / 2 else 2, int(SECONDS_A_TURN / best[name]))
            )
            with threadpool_limits(None if name == next(iter(best)) else threads, "blas"):
                time.sleep(PAUSE)
                best[name] = min([best[name], *(timed(work)[0] for _ in range(repeats))])
    return best, {name: answer for name, (_, answer) in first.items()}


def in_r(code, frame):
    """R's best time and its answer, or None without R or the package. Reading is not timed."""
    if not shutil.which("Rscript"):
        return None
    frame.to_numpy().T.astype(float).tofile("for_r.bin")
    names = ", ".join(f'"{name}"' for name in frame.columns)
    whole = ", ".join(f'"{own.name}"' for own in frame if own.dtype.is_integer())
    Path("job.R").write_text(f"""
        cells <- readBin("for_r.bin", "double", {frame.height * frame.width})
        d <- setNames(as.data.frame(matrix(cells, {frame.height})), c({names}))
        for (name in c({whole})) d[[name]] <- as.integer(d[[name]])
        times <- c()
        while (length(times) < 2 || sum(times) < 2) {{
            times <- c(times, system.time(b <- {code})[["elapsed"]])
        }}
        cat(min(times), format(b, digits = 15))
    """)
    printed = subprocess.run(["Rscript", "job.R"], capture_output=True, text=True).stdout
    return tuple(map(float, printed.split())) or None


def peak_megabytes(work, pause=1):
    """How far the resident size rises, which only Linux reports."""

    def status(field):
        return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024

    if sys.platform != "linux":
        work()
        return math.nan
    # What making the data left with the allocators would hide what the work needs.
    if pause:
        gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    time.sleep(pause)
    Path("/proc/self/clear_refs").write_text("5")
    before = status("VmRSS")
    work()
    return status("VmHWM") - before
