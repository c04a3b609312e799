"""Time slopewise beside its peers, check that the answers agree, and print the ratios.

    pip install ".[bench]"
    python benchmarks/peers.py [JOB ...]

Contenders take turns, and each one's best time counts. Memory is how far the resident size of the
process rises during one run, which only Linux reports. It misses what an allocator already
holds.
"""

import compileall
import ctypes
import gc
import math
import re
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import grouped_jobs
import jobs

import slopewise

JOBS = jobs.JOBS | grouped_jobs.JOBS
SECONDS_A_CONTENDER = 1.5


def timed(work):
    start = time.perf_counter()
    answer = work()
    return time.perf_counter() - start, answer


def best_times(contenders):
    """The best time and the answer of each, after a run to warm up."""
    first = {name: timed(work) for name, work in contenders.items()}
    best = {name: seconds for name, (seconds, _) in first.items()}
    for turn in range(5):
        for name, work in contenders.items():
            repeats = int(SECONDS_A_CONTENDER / 5 / best[name]) or int(turn < 1 or best[name] < 1)
            # Some are far quicker back to back, before their allocator gives its memory up.
            repeats = max(repeats, 4 * (turn < 2 and best[name] < 1))
            # Thread pools spin for a moment after their work, which would slow the next contender.
            time.sleep(0.2)
            best[name] = min([best[name], *(timed(work)[0] for _ in range(repeats))])
    return best, {name: answer for name, (_, answer) in first.items()}


def peak_megabytes(work):
    def status(field):
        return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024

    if sys.platform != "linux":
        return math.nan
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = status("VmRSS")
    work()
    return max(0, status("VmHWM") - before)


def in_r(job, folder):
    """R's times and answers, for the packages that are installed. Reading is not timed."""
    if not job.in_r or not shutil.which("Rscript"):
        return
    job.frame.write_csv(folder / "for_r.csv")
    classes = ", ".join(
        '"numeric"' if kind.is_numeric() else '"character"' for kind in job.frame.dtypes
    )
    script = [f'd <- read.csv("{(folder / "for_r.csv").as_posix()}", colClasses = c({classes}))']
    for name, code in job.in_r.items():
        run = f'seconds <- min(replicate(2, system.time(b <<- {code})[["elapsed"]]))'
        script.append(
            f'try({{ {run}; cat("{name}", seconds, format(b, digits = 15), "\\n", sep = ";") }})'
        )
    (folder / "job.R").write_text("\n".join(script))
    printed = subprocess.run(["Rscript", folder / "job.R"], capture_output=True, text=True).stdout
    for name, seconds, answer in re.findall(r"^(R .*);(.*);(.*);$", printed, re.MULTILINE):
        yield name, float(seconds), float(answer)


def milliseconds(seconds):
    return f"{1000 * seconds:,.{2 if seconds < 0.01 else 0}f} ms"


def describe(ratio):
    return f"{ratio:.1f}x as fast" if ratio >= 1 else f"takes {1 / ratio:.2f}x"


def run(job, folder):
    contenders = {"slopewise": job.ours, **{name: work for name, (work, _) in job.peers.items()}}
    best, answers = best_times(contenders)
    measured = contenders.items() if job.in_process else ()
    memory = {name: f", {peak_megabytes(work):,.0f} MB" for name, work in measured}
    for name, seconds, answer in in_r(job, folder):
        best[name], answers[name] = seconds, answer
    ours, met = best.pop("slopewise"), True
    title = f"{job.title} | {milliseconds(ours)}{memory.get('slopewise', '')}"
    for name, seconds in best.items():
        if job.agree and not math.isclose(answers[name], answers["slopewise"], rel_tol=job.agree):
            sys.exit(f"{job.title}: {name} gives {answers[name]}, and we {answers['slopewise']}")
        target, ratio = job.peers.get(name, (None, job.r_target))[1], seconds / ours
        aim = "" if target is None else describe(target) + ("" if ratio >= target else ", missed")
        met &= target is None or ratio >= target
        used = memory.get(name, "")
        print(f"| {title} | {name} | {milliseconds(seconds)}{used} | {describe(ratio)} | {aim} |")
        title = " | "
    return met


def main(names):
    warnings.simplefilter("ignore")
    compileall.compile_dir(Path(slopewise.__file__).parent, quiet=1)
    print(
        "| Job | slopewise | Beside | Its time | slopewise is | Target |\n|---|---|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory() as folder:
        met = [run(JOBS[name](Path(folder)), Path(folder)) for name in names or JOBS]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
