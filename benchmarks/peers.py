"""Time slopewise beside its peers, check that the answers agree, and print the ratios.

    pip install ".[bench]"
    python benchmarks/peers.py [--quick] [JOB ...]

Each job runs at all its shapes, with each of OpenBLAS's kernels that is on offer. The table goes to
standard output, and each race to standard error. --quick leaves out memory and slow peers.
"""

import compileall
import math
import os
import sys
import tempfile
import warnings
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

from jobs import JOBS
from threadpoolctl import threadpool_info
from timing import best_times, in_r, peak_megabytes, quickest

import slopewise

OURS = "slopewise"


def in_new_process(environment, work, *arguments):
    with (
        patch.dict(os.environ, environment, clear=True),
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        ProcessPoolExecutor(1, get_context("spawn"), warnings.simplefilter, ("ignore",)) as pool,
    ):
        return pool.submit(work, *arguments).result()


def kernel():
    return next((own["architecture"] for own in threadpool_info() if "architecture" in own), "BLAS")


def environments():
    """By kernel: the processor's own, and any that the environment forces."""
    own = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    return {in_new_process(each, kernel): each for each in (dict(os.environ), own)}


def title(job, shape):
    return job.title.format(*(f"{part:,}" for part in shape))


def races(name, quick):
    """For each shape, our time, and each peer's with its target."""
    job, found = JOBS[name], []
    for shape in job.shapes:
        race = job.race(*shape)
        peers = {peer: work for peer, (work, aim) in race.peers.items() if aim or not quick}
        here = {peer: quickest(work) for peer, work in peers.items() if not isinstance(work, str)}
        best, answers = best_times({OURS: race.ours, **here})
        for peer, code in peers.items():
            if peer not in here and (result := in_r(code, race.frame)):
                best[peer], answers[peer] = result
            elif peer not in here:
                best[peer] = math.nan
        for peer, answer in answers.items():
            if race.agree and not math.isclose(answer, answers[OURS], rel_tol=race.agree):
                sys.exit(f"{title(job, shape)}: {peer} gives {answer}, and we {answers[OURS]}")
        ours = best.pop(OURS)
        found.append((ours, {peer: (own, race.peers[peer][1]) for peer, own in best.items()}))
        ratios = (f"{peer} {milliseconds(own)} ({own / ours:.2f})" for peer, own in best.items())
        print(kernel(), title(job, shape), milliseconds(ours), *ratios, sep=" | ", file=sys.stderr)
    return found


def memory(name, contender):
    race = JOBS[name].race(*JOBS[name].shapes[0])
    work = race.ours if contender == OURS else race.peers[contender][0]
    work = work[0] if isinstance(work, list) else work
    return f", {peak_megabytes(work):,.0f} MB" if race.in_process and callable(work) else ""


def milliseconds(seconds):
    return f"{1000 * seconds:,.{2 if seconds < 0.01 else 0}f} ms"


def describe(ratios, faster):
    ends = sorted(ratio if faster else 1 / ratio for ratio in (min(ratios), max(ratios)))
    span = " to ".join(dict.fromkeys(f"{end:.3g}" if end < 100 else f"{end:.0f}" for end in ends))
    return f"{span}x as fast" if faster else f"takes {span}x"


def report(name, settings, quick):
    """Print a job's rows, and say whether its worst ratios meet their targets."""
    job, met = JOBS[name], True
    found = [own for each in settings for own in in_new_process(each, races, name, quick)]
    ratios = defaultdict(list)
    for ours, peers in found:
        for peer, (seconds, _) in peers.items():
            ratios[peer].append(seconds / ours)
    ours, peers = found[0]
    used = defaultdict(str)
    for contender in () if quick else (OURS, *list(peers)[:1]):
        used[contender] = in_new_process(settings[0], memory, name, contender)
    start = f"{title(job, job.shapes[0])} | {milliseconds(ours)}{used[OURS]}"
    for peer, (seconds, target) in peers.items():
        faster, missed = (target or 1) >= 1, bool(target) and not min(ratios[peer]) >= target
        aim = describe([target], faster).removesuffix(" as fast") if target else ""
        cells = peer, milliseconds(seconds) + used[peer], describe(ratios[peer], faster)
        cells = (peer, "not run", "") if math.isnan(seconds) else cells
        print("|", " | ".join([start, *cells, aim + ", missed" * missed]), "|", flush=True)
        start, met = " | ", met and not missed
    return met


def main(words):
    compileall.compile_dir(Path(slopewise.__file__).parent, quiet=1)
    names, settings = [word for word in words if word != "--quick"], environments()
    print(f"Kernels: {', '.join(settings)}\n")
    print("| Job, at its first shape | slopewise | Beside | Its time | Over all shapes | Target |")
    print("|---|---|---|---|---|---|")
    met = [report(name, [*settings.values()], "--quick" in words) for name in names or JOBS]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
