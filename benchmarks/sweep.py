"""Time every public call and command as the data grow longer and wider.

    python benchmarks/sweep.py [WORD ...]

Each call is timed on a fresh model, and with its text, since words are made only when shown.
"""

import compileall
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from jobs import command, predictors, simulated

import slopewise as sw

SHAPES = [(200, 10), (100_000, 10), (1_000_000, 10), (2_000, 100), (100_000, 100)]
QUESTIONS = {
    "coefficients": lambda m: m.coefficients(),
    "fit_statistics": lambda m: m.fit_statistics(),
    "summary": lambda m: m.summary(),
    "betas": lambda m: m.betas(),
    "explain": lambda m: m.explain(working=True),
    "overview": lambda m: m.overview(),
    "median_mad": lambda m: m.standardize("median_mad").betas(),
    "predict": lambda m: m.predict(),
    "residuals": lambda m: m.residuals(),
    "anova": lambda m: m.anova(),
    "importance": lambda m: m.importance(),
    "test": lambda m: m.standardize().test("x2 = x3"),
    "means": lambda m: m.means("g"),
    "differences": lambda m: m.differences("g"),
    "slopes": lambda m: m.slopes("x0"),
    "johnson_neyman": lambda m: m.johnson_neyman("x0", "x1"),
    "marginal_effects": lambda m: m.marginal_effects(),
    "check": lambda m: m.check(),
    "observations": lambda m: m.observations(),
    "leave_one_out": lambda m: m.leave_one_out(),
    "bootstrap, 200 draws": lambda m: m.bootstrap(draws=200),
    "plot": lambda m: m.plot(),
}
COMMANDS = {
    "fit": [],
    "anova": [],
    "check": [],
    "means": ["g"],
    "slopes": ["x0"],
    "predict": ["--format", "csv"],
    "compare": ["--add", "I(x2^2)"],
}


def data(rows, width):
    frame, rng = simulated(rows, width), np.random.default_rng(1)
    return frame.with_columns(
        g=pl.Series(list("abcd")).gather(rng.integers(0, 4, rows)),
        site=rng.integers(0, 50, rows),
        event=pl.col("y") + rng.logistic(size=rows) > 0,
    )


def seconds(work):
    start = time.perf_counter()
    try:
        str(work())
    except sw.SlopewiseError:
        return None
    return time.perf_counter() - start


def timers(frame, folder):
    """By name, a function that runs one job and returns its time."""
    terms = " + ".join(predictors(frame)) + " + x0:x1 + g"
    linear, path = f"y ~ {terms}", folder / "data.csv"
    frame.write_csv(path, float_precision=5)
    fits = {"lm": partial(sw.lm, linear, frame), "glm": partial(sw.glm, f"event ~ {terms}", frame)}
    jobs = {
        **fits,
        "lm, HC3": partial(fits["lm"], se="HC3"),
        "lm, clustered": partial(fits["lm"], cluster="site"),
        "lm_by": partial(sw.lm_by, linear, frame, "g"),
        "blocks": partial(sw.blocks, ["y ~ x0", terms], frame),
        "$ describe": partial(command, "describe", path),
        "$ fit -o": partial(command, "fit", path, linear, "-o", folder / "report.html"),
        **{
            f"$ {name}": partial(command, name, path, linear, *more)
            for name, more in COMMANDS.items()
        },
    }
    found = {name: partial(seconds, job) for name, job in jobs.items()}
    for family, fit in fits.items():
        for name, ask in QUESTIONS.items():
            found[f"{family}: {name}"] = lambda ask=ask, fit=fit: seconds(partial(ask, fit()))
    return found


def main(words):
    compileall.compile_dir(Path(sw.__file__).parent, quiet=1)
    table = {}
    with tempfile.TemporaryDirectory() as folder:
        for shape in SHAPES:
            for name, timer in timers(data(*shape), Path(folder)).items():
                if not words or any(word in name for word in words):
                    if shape == SHAPES[0]:
                        timer()  # The first call pays for imports.
                    table.setdefault(name, []).append(timer())
    print(f"{'milliseconds':28}", *(f"{rows:,} × {width}".rjust(15) for rows, width in SHAPES))
    for name, times in table.items():
        print(
            f"{name:28}",
            *(("refused" if t is None else f"{1000 * t:,.1f}").rjust(15) for t in times),
        )


if __name__ == "__main__":
    main(sys.argv[1:])
