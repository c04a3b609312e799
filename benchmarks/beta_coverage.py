"""How often the default 95% interval for a beta covers the population's beta, on simulated data.

    python benchmarks/beta_coverage.py [SAMPLES]

A population's betas come from a NumPy regression on two million of its rows, as z-scores.
"""

import math
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import product

import numpy as np

import slopewise as sw

SIZES = (50, 100, 500)
POPULATION = 2_000_000
SHAPES = ("normal", "heavy-tailed", "Likert", "heteroscedastic")
DESIGNS = {
    "y ~ x": [0.5],
    "y ~ x + z + v": [0.6, 0.3, 0.0],
    "y ~ x + g": [0.5, 0.4, 0.8],
    "y ~ x * z": [0.5, 0.3, 0.25],
    "y ~ x * g": [0.5, 0.4, 0.8, 0.0, 0.3],
}
"""Each formula, and the slopes of its columns on the variables from which the data are made."""


def columns_of(formula, data):
    x, z, g = data["x"], data["z"], data["g"]
    dummies = [g == "b", g == "c"]
    more = {
        "y ~ x": [],
        "y ~ x + z + v": [z, data["v"]],
        "y ~ x + g": dummies,
        "y ~ x * z": [z, x * z],
        "y ~ x * g": [*dummies, *(x * dummy for dummy in dummies)],
    }
    return np.column_stack([x, *more[formula]])


def z_scores(values):
    return (values - values.mean()) / values.std(ddof=1)


def simulated(formula, shape, n, random):
    """Predictors correlate .3. Heavy tails are t on 5 df, and Likert items have five points."""
    heavy = shape == "heavy-tailed"
    draws = random.standard_t(5, (5, n)) * math.sqrt(0.6) if heavy else random.normal(size=(5, n))
    common, noise = draws[3:]
    data = dict(zip("xzv", math.sqrt(0.7) * draws[:3] + math.sqrt(0.3) * common, strict=True))
    data["g"] = random.choice(["a", "b", "c"], n)
    if shape == "heteroscedastic":
        noise = noise * np.sqrt((1 + data["x"] ** 2) / 2)
    data["y"] = columns_of(formula, data) @ DESIGNS[formula] + 0.8 * noise
    if shape == "Likert":
        data |= {name: 1.0 + np.digitize(data[name], [-1.6, -0.9, -0.1, 0.8]) for name in "xzvy"}
    return data


def coverage(formula, shape, samples):
    """For each sample size, the share of intervals that cover each beta."""
    random = np.random.default_rng([list(DESIGNS).index(formula), SHAPES.index(shape)])
    population = simulated(formula, shape, POPULATION, random)
    population |= {name: z_scores(population[name]) for name in "xzvy"}
    design = np.column_stack([np.ones(POPULATION), columns_of(formula, population)])
    truth = np.linalg.lstsq(design, population["y"])[0][1:]

    def covered(n):
        betas = sw.lm(formula, simulated(formula, shape, n, random)).betas()
        low, high = np.array([betas["conf_low"], betas["conf_high"]], float)
        return (low <= truth) & (truth <= high)

    return [100 * np.mean([covered(n) for _ in range(samples)], axis=0) for n in SIZES]


def main(samples):
    error = 100 * math.sqrt(0.95 * 0.05 / samples)
    print(
        f"Coverage in %, from the lowest to the highest of a model's betas. {samples:,} samples a"
    )
    print(f"cell give a Monte Carlo SE of {error:.2f}. A * is over 2 SEs outside 93 to 97.\n")
    print(f"{'':32}" + "".join(f"{f'n = {n}':14}" for n in SIZES))
    cells = list(product(DESIGNS, SHAPES))
    with ProcessPoolExecutor() as pool:
        jobs = [pool.submit(coverage, *cell, samples) for cell in cells]
        for (formula, shape), job in zip(cells, jobs, strict=True):
            ranges = (
                f"{c.min():.1f}-{c.max():.1f}" + "*" * bool(np.abs(c - 95).max() > 2 + 2 * error)
                for c in job.result()
            )
            print(f"{formula:15}{shape:17}" + "".join(f"{text:14}" for text in ranges), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
