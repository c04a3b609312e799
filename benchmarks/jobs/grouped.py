"""The timed jobs on grouped data. Every contender also computes errors, and any df."""

import numpy as np
import polars as pl

import slopewise as sw
from jobs.common import Race, formula_of, job, simulated, slope, with_events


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


def mixed(frame, random, target, family="gaussian"):
    import glmm

    # The peer is quickest on groups that are coded already, and both get the same table.
    table = frame.to_pandas().astype({name: "category" for name in "gh" if name in frame})
    formula = f"{formula_of(frame)} + {random}"
    peers = {"glmm": (lambda: glmm.fit(table, formula, family, anova_test="Wald").beta[1], target)}
    return Race(lambda: slope(sw.glm(formula, table, family)), peers, agree=1e-3)


@job(
    "Random slope: {} × {} in {} groups",
    (500_000, 3, 10_000),
    (1_000_000, 5, 2_000),
    (300_000, 2, 20_000),
)
def random_slope(rows, width, count):
    rng = np.random.default_rng(1)
    frame = with_slopes(in_groups(simulated(rows, width), rng, g=count), rng, "g")
    return mixed(frame, "(1 + x0 | g)", 2)


@job(
    "Crossed intercepts: {} rows, {} × {} groups",
    (100_000, 2_000, 500),
    (200_000, 5_000, 200),
    (50_000, 1_000, 800),
)
def crossed(rows, first, second):
    frame = in_groups(simulated(rows, 3), np.random.default_rng(1), g=first, h=second)
    return mixed(frame, "(1 | g) + (1 | h)", 2)


@job("Crossed slopes: {} people × {} items", (60, 48), (120, 32), (40, 80))
def crossed_slopes(people, items):
    rng, (g, h) = np.random.default_rng(1), np.divmod(np.arange(people * items), items)
    x0 = (g + h) % 2 - 0.5
    y = 0.5 * x0 + rng.normal(0, 0.8, people)[g] + rng.normal(0, 0.5, items)[h]
    frame = pl.DataFrame({"y": y + rng.normal(size=len(g)), "x0": x0, "g": g, "h": h})
    return mixed(with_slopes(frame, rng, "g", "h"), "(1 + x0 | g) + (1 + x0 | h)", 1)


@job(
    "Logistic random intercept: {} × {} in {} groups",
    (100_000, 3, 2_000),
    (200_000, 6, 500),
    (50_000, 2, 5_000),
)
def logistic_mixed(rows, width, count):
    rng = np.random.default_rng(1)
    frame = with_events(in_groups(simulated(rows, width), rng, g=count), rng)
    return mixed(frame, "(1 | g)", 1.5, "binomial")


@job(
    "Absorbed, clustered: {} × {}, {} and {} levels",
    (2_000_000, 5, 100_000, 1_000),
    (1_000_000, 10, 20_000, 20),
    (3_000_000, 2, 300_000, 5_000),
)
def absorbed(rows, width, first, second):
    frame = in_groups(simulated(rows, width), np.random.default_rng(1), g=first, h=second)
    formula, table = f"{formula_of(frame)} | g + h", frame.to_pandas()
    fixest = f"fixest::feols({formula}, d, cluster = ~g, nthreads = 0)"
    peers = {"R fixest": (f"fixest::coeftable({fixest})['x0', 1]", 2)}
    return Race(lambda: slope(sw.lm(formula, table, cluster="g")), peers, frame)
