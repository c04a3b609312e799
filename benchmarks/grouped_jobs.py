"""The timed jobs on grouped data. Every contender also computes errors, and any df."""

import numpy as np
import polars as pl
from jobs import Job, formula_of, simulated, slope

import slopewise as sw


def in_groups(frame, rng, **sizes):
    """Rows in random order, with an intercept for each group of each factor."""
    for name, size in sizes.items():
        codes = rng.integers(0, size, frame.height)
        shifted = pl.col("y") + rng.normal(0, 0.7, size)[codes]
        frame = frame.with_columns(shifted, pl.Series(name, codes))
    return frame


def with_slopes(frame, rng, *names):
    slopes = sum(rng.normal(0, 0.3, frame[name].max() + 1)[frame[name]] for name in names)
    return frame.with_columns(pl.col("y") + pl.col("x0") * slopes)


def mixed(title, frame, random, target, family="gaussian"):
    import glmm

    formula, table = f"{formula_of(frame)} + {random}", frame.to_pandas()
    # The peer is quickest on groups that are coded already.
    coded = table.astype({name: "category" for name in "gh" if name in table})

    def peer(data):
        return lambda: glmm.fit(data, formula, family, anova_test="Wald").beta[1]

    peers = {"glmm, on categories": (peer(coded), target)}
    return Job(title, lambda: slope(sw.glm(formula, table, family)), peers, agree=1e-4)


def random_slope(folder):
    rng = np.random.default_rng(1)
    frame = with_slopes(in_groups(simulated(500_000, 3), rng, g=10_000), rng, "g")
    return mixed("Random slope, 500,000 rows × 3 in 10,000 groups", frame, "(1 + x0 | g)", 2)


def crossed(folder):
    frame = in_groups(simulated(100_000, 3), np.random.default_rng(1), g=2000, h=500)
    return mixed("Crossed intercepts, 100,000 rows, 2,000 × 500", frame, "(1 | g) + (1 | h)", 2)


def crossed_slopes(folder):
    rng, (g, h) = np.random.default_rng(1), np.divmod(np.arange(60 * 48), 48)
    x0 = (g + h) % 2 - 0.5
    y = 0.5 * x0 + rng.normal(0, 0.8, 60)[g] + rng.normal(0, 0.5, 48)[h] + rng.normal(size=len(g))
    frame = with_slopes(pl.DataFrame({"y": y, "x0": x0, "g": g, "h": h}), rng, "g", "h")
    return mixed("Crossed slopes, 60 people × 48 items", frame, "(1 + x0 | g) + (1 + x0 | h)", 1)


def logistic_mixed(folder):
    rng = np.random.default_rng(1)
    frame = in_groups(simulated(100_000, 3), rng, g=2000)
    frame = frame.with_columns((pl.col("y") + rng.logistic(size=frame.height) > 0.5).cast(float))
    title = "Logistic random intercept, 100,000 rows in 2,000 groups"
    return mixed(title, frame, "(1 | g)", 1.5, "binomial")


def absorbed(folder):
    import pyfixest

    frame = in_groups(simulated(2_000_000, 5), np.random.default_rng(1), g=100_000, h=1000)
    formula, table = f"{formula_of(frame)} | g + h", frame.to_pandas()
    fixest = f"fixest::feols({formula}, d, cluster = ~g, nthreads = 0)"
    return Job(
        "Absorbed 100,000 and 1,000 levels, 2,000,000 rows × 5, clustered",
        lambda: slope(sw.lm(formula, table, cluster="g")),
        {"pyfixest": (lambda: pyfixest.feols(formula, table, {"CRV1": "g"}).coef()["x0"], None)},
        {"R fixest": f"fixest::coeftable({fixest})['x0', 1]"},
        frame,
        r_target=2,
    )


JOBS = {
    job.__name__: job for job in (random_slope, crossed, crossed_slopes, logistic_mixed, absorbed)
}
