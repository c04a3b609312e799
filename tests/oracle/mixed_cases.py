"""Feeds the mixed-model solver from a dict of columns, with terms written as in '1 + x | g'."""

import pickle
from functools import reduce
from pathlib import Path

import numpy as np
import polars as pl
from scipy import special

from slopewise.core.moments import Moments
from slopewise.models.binomial.kind import Binomial
from slopewise.models.counts.poisson import Poisson
from slopewise.models.mixed import solver

FRAME = pl.read_csv(Path(__file__).with_name("mixed_solver.csv"))
DATA = {column.name: column.to_numpy() for column in FRAME}
FIXED = "1 + x + v + b"
DISTRIBUTIONS = {"binomial": Binomial(), "poisson": Poisson()}


def columns(data, text):
    ones = np.ones(len(data["g"]))
    names = [name for name in text.split(" + ") if name != "0"]
    return np.array([ones if name == "1" else data[name] for name in names]).reshape(-1, len(ones))


def rows_of(case, data=DATA, slab=10**6, **options):
    """Whatever a pass is given goes through a pickle, as it would on a cluster."""
    parts = [text.split(" | ") for text in case["random"]]
    x, z = columns(data, case.get("fixed", FIXED)), [columns(data, text) for text, _ in parts]
    codes = {group: np.unique(data[group], return_inverse=True)[1] for _, group in parts}
    terms = [
        solver.RandomTerm(group, int(codes[group].max()) + 1, len(own))
        for (_, group), own in zip(parts, z, strict=True)
    ]
    y, *extras = (
        data[case[key]] * 1.0 if key in case else None
        for key in ("y", "weights", "offset", "copies")
    )
    slabs = [
        solver.MixedSlab(
            x[:, at],
            y[at],
            [own[:, at] for own in z],
            {group: own[at] for group, own in codes.items()},
            *(None if extra is None else extra[at] for extra in extras),
        )
        for at in (slice(start, start + slab) for start in range(0, len(y), slab))
    ]

    def fold(summarise, merge):
        return reduce(merge, map(pickle.loads(pickle.dumps(summarise)), slabs))

    response = y if extras[1] is None else y - extras[1]
    compressed = Moments.of(np.vstack([x, response]), extras[0]).compressed(intercept=False)
    return solver.MixedRows.of(fold, terms, compressed, **options)


def fit_of(case, data=DATA, rows=None, **options):
    rows = rows or rows_of(case, data)
    if "family" not in case:
        summary = solver.MixedSummary.of(rows, by_group="copies" in options)
        return solver.fit_linear(summary, reml="ml" not in case, **options)
    start = np.zeros(len(rows.design.fixed.solution.kept))
    return solver.fit_laplace(rows, DISTRIBUTIONS[case["family"]], start, **options)


def constant_of(case):
    y = DATA[case["y"]]
    if case["family"] == "poisson":
        return -special.gammaln(y + 1).sum()
    trials = DATA[case["weights"]] if "weights" in case else 1
    return np.log(special.binom(trials, np.rint(trials * y))).sum()


def name(case):
    return " ".join([case["y"], *(f"({term})" for term in case["random"])])
