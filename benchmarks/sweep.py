"""Time every kind of model, step and analysis, by library, command and app, as the data grow.

    python benchmarks/sweep.py [--large] [WORD ...]

Only the calls whose names hold one of the words are timed. Each is timed once, on a fresh model,
and with its text, since words are made only when shown. The last column is the memory that the
library took at the last shape. The app's times are its worker's, and `app.py` adds the browser's.
"""

import compileall
import json
import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from jobs import command, predictors, simulated
from timing import peak_megabytes, timed

import slopewise as sw

USUAL = [(2_000, 10), (20_000, 10), (200_000, 10)]
LARGE = [(100_000, 10), (100_000, 100), (1_000_000, 10)]
MOST_SECONDS = 4
"""A call that takes longer is not tried on more data."""
KINDS = {
    "linear": ("y ~ {}", "gaussian"),
    "spline": ("y ~ {} - x2 + ns(x2, 4)", "gaussian"),
    "logistic": ("event ~ {}", "binomial"),
    "poisson": ("count ~ {}", "poisson"),
    "negative binomial": ("count ~ {}", "negative_binomial"),
    "ordinal": ("rating ~ {}", "ordinal"),
    "multinomial": ("rating ~ {}", "multinomial"),
    "random slope": ("y ~ {} + (1 + x0 | person)", "gaussian"),
    "crossed": ("y ~ {} + (1 | person) + (1 | site)", "gaussian"),
    "mixed logit": ("event ~ {} + (1 | person)", "binomial"),
    "absorbed": ("y ~ {} | person + site", "gaussian"),
}
QUESTIONS = {
    "coefficients": lambda m: m.coefficients(),
    "summary": lambda m: m.summary(),
    "betas": lambda m: m.betas(),
    "explain": lambda m: m.explain(working=True),
    "overview": lambda m: m.overview(),
    "median_mad": lambda m: m.standardize("median_mad").betas(),
    "predict": lambda m: m.predict(),
    "anova": lambda m: m.anova(),
    "importance": lambda m: m.importance(),
    "test": lambda m: m.standardize().test("x3 = x4"),
    "differences": lambda m: m.differences("g"),
    "slopes": lambda m: m.slopes("x0"),
    "johnson_neyman": lambda m: m.johnson_neyman("x0", "x1"),
    "marginal_effects": lambda m: m.marginal_effects(),
    "check": lambda m: m.check(),
    "observations": lambda m: m.observations(),
    "leave_one_out": lambda m: m.leave_one_out(),
    "bootstrap of 200": lambda m: m.bootstrap(draws=200),
    "plot": lambda m: m.plot(),
    "report": lambda m: m.report("report.html"),
}
ITEMS = [f"a{i}" for i in range(1, 6)]
PATHS = ["x1 ~ x0 * g", "x2 ~ x0", "y ~ x0 + x1 + x2"]
STEPS = {
    "filter": lambda d: d.filter("x0 > -1 & g != 'a'"),
    "derive": lambda d: d.derive(z="scale(x0) + log(site + 1)"),
    "recode": lambda d: d.recode("g", {"a": "b"}),
    "score": lambda d: d.score("trait", ITEMS, reverse="a2", limits=(1, 5)),
    "longer": lambda d: d.longer(ITEMS, names_to="item", values_to="answer"),
}


def data(rows, width):
    frame, rng = simulated(rows, width), np.random.default_rng(1)
    person, site = rng.integers(0, rows // 20, rows), rng.integers(0, 50, rows)
    own, slope = rng.normal(0, 0.5, (2, rows // 20))[:, person]
    y = frame["y"].to_numpy() + own + slope * frame["x0"].to_numpy() + rng.normal(0, 0.3, 50)[site]
    answers = np.digitize(y + rng.logistic(size=(5, rows)), [-2, -0.6, 0.6, 2]) + 1
    return frame.with_columns(
        **dict(zip(ITEMS, answers, strict=True)),
        y=y,
        g=pl.Series(list("abcd")).gather(rng.integers(0, 4, rows)),
        person=person,
        site=site,
        event=y + rng.logistic(size=rows) > 0,
        count=rng.poisson(np.exp(y / 3) * rng.gamma(2, 0.5, rows)),
        rating=answers[0],
    )


def in_app(worker, path, model, call):
    analysis = {"slopewise_analysis": 1, "data": {"file": path, "sha256": "0" * 64}, "model": model}
    job = {"job": "ask", "question": "result", "body": {"analysis": analysis, "call": call}}
    worker.stdin.write(json.dumps(job | {"path": str(Path(path).absolute())}).encode() + b"\n")
    worker.stdin.flush()
    status, _, length = worker.stdout.readline().split()
    reply = json.loads(worker.stdout.read(int(length)))
    if status != b"200":
        raise sw.SlopewiseError(reply["error"])


def calls(rows, width, worker):
    """By name: what makes a call's argument, if it has one, and then the call."""
    frame, path = data(rows, width), f"{rows}x{width}.csv"
    frame.write_csv(path, float_precision=5)
    terms = " + ".join(predictors(frame)) + " + x0:x1 + g"
    linear, scored = f"y ~ {terms}", ["--score", "trait=a1:a5"]
    alone = {
        "linear, HC3": partial(sw.lm, linear, frame, se="HC3"),
        "linear, clustered": partial(sw.lm, linear, frame, cluster="person"),
        "lm_by": lambda: sw.lm_by(linear, frame, "site").betas(),
        "lm_by, logistic": lambda: sw.lm_by(
            f"event ~ {terms}", frame, "site", "binomial"
        ).coefficients(),
        "blocks": lambda: sw.blocks(["y ~ x0", terms], frame).explain(),
        "side_by_side": lambda: sw.side_by_side(sw.lm("y ~ x0", frame), sw.lm(linear, frame)),
        "mediate, 1,000 draws": lambda: sw.mediate(PATHS, frame, x="x0", draws=1000).overview(),
        "describe": lambda: sw.read(frame).describe(),
        "describe by group": lambda: sw.read(frame).describe(by="g"),
        "correlations": lambda: sw.read(frame).correlations(predictors(frame)),
        "reliability": lambda: STEPS["score"](sw.read(frame)).reliability("trait"),
        **{name: lambda s=step: s(sw.read(frame)).to_polars() for name, step in STEPS.items()},
        **{
            f"save {end}": partial(sw.read(frame).save, f"saved.{end}")
            for end in ("csv", "parquet", "sav", "xlsx")
        },
    }
    commands = {
        "describe": [],
        "prepare": ["--where", "x0 > -1", *scored, "-o", "saved.csv"],
        "reliability": scored,
        "correlations": [],
        "table": ["y ~ x0", linear],
        "mediate": [*PATHS, "--x", "x0", "--draws", 1000],
        "anova": [linear],
        "check": [linear],
        "means": [linear, "g"],
        "slopes": [linear, "x0"],
        "predict": [linear, "--format", "csv"],
        "compare": [linear, "--add", "I(x2^2)"],
    }
    alone |= {f"$ {name}": partial(command, name, path, *rest) for name, rest in commands.items()}
    alone["$ fit -o docx"] = partial(command, "fit", path, linear, "-o", "report.docx")
    found = {name: (work,) for name, work in alone.items()}
    for kind, (formula, family) in KINDS.items():
        formula = formula.format(terms)
        fit, model = (
            partial(sw.glm, formula, frame, family),
            {"call": "glm", "formula": formula, "family": family},
        )
        found[f"{kind}: fit"] = (lambda fit=fit: fit().formula,)
        found |= {f"{kind}: {name}": (fit, ask) for name, ask in QUESTIONS.items()}
        found[f"{kind}: $ fit"] = (partial(command, "fit", path, formula, "--family", family),)
        for call in "overview", "plot":
            found[f"{kind}: app {call}"] = (partial(in_app, worker, path, model, {"call": call}),)
    return found


def measured(*parts):
    """Seconds and megabytes, or None for a call that this kind of model refuses."""
    *makers, work = parts
    try:
        given, seconds = [make() for make in makers], []
        megabytes = peak_megabytes(lambda: seconds.append(timed(lambda: str(work(*given)))[0]), 0)
    except sw.SlopewiseError:
        return None
    return seconds[0], megabytes


def main(words):
    compileall.compile_dir(Path(sw.__file__).parent, quiet=1)
    shapes, words = LARGE if "--large" in words else USUAL, set(words) - {"--large"}
    print(f"{'milliseconds':36}", *(f"{n:,} × {p}".rjust(15) for n, p in shapes), "MB".rjust(6))
    start, pipe = [sys.executable, "-m", "slopewise.app.worker"], subprocess.PIPE
    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        subprocess.Popen(start, stdin=pipe, stdout=pipe) as worker,
    ):
        warming, *tables = (calls(*shape, worker) for shape in [(400, 5), *shapes])
        for name in (name for name in warming if not words or any(w in name for w in words)):
            if "$" not in name:
                measured(*warming[name])  # The first call pays for imports.
            found = []
            for table in tables:
                if not (own := measured(*table[name])):
                    break
                found.append(own)
                if own[0] > MOST_SECONDS:
                    break
            times = (f"{1000 * seconds:15,.0f}" for seconds, _ in found)
            memory = f"{found[-1][1]:6,.0f}" if len(found) == len(shapes) else ""
            print(f"{name:36}", *times, memory if found else "refused".rjust(15), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
