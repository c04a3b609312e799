"""How often the 95% interval of an indirect effect misses the truth, on simulated data.

    python benchmarks/mediation_coverage.py [SAMPLES]

Each sample has 100 rows and 5,000 resamples. It fails if over 7.5% of intervals exclude zero where
a path is zero, or if coverage is outside 92% to 97% where neither is.
"""

import sys

import numpy as np

import slopewise as sw

ROWS = 100
SMALL, MEDIUM, LARGE = 0.14, 0.39, 0.59
NULLS = [(0, 0), (0, MEDIUM), (MEDIUM, 0), (0, LARGE), (LARGE, 0)]
EFFECTS = [(SMALL, SMALL), (SMALL, LARGE), (MEDIUM, MEDIUM), (LARGE, LARGE)]
SHAPES = ("normal", "skewed", "two groups", "moderated")


def interval(rng, shape, a, b):
    """For the indirect effect or, where `a` is a product's slope, the index. Both are a × b."""
    x, w = rng.normal(size=(2, ROWS))
    noise = rng.exponential(size=(2, ROWS)) if shape == "skewed" else rng.normal(size=(2, ROWS))
    if shape == "two groups":
        x = np.arange(ROWS) % 2 * 2.0
    m = (0.3 + a * w if shape == "moderated" else a) * x + noise[0]
    data = {"x": x, "w": w, "m": m, "y": 0.2 * x + b * m + noise[1]}
    first = "m ~ x * w" if shape == "moderated" else "m ~ x"
    result = sw.mediate([first, "y ~ x + m"], data, x="x", seed=int(rng.integers(2**31)))
    table = result.index() if shape == "moderated" else result.effects()
    return table["conf_low"][0], table["conf_high"][0]


def coverage(shape, a, b, samples):
    rng = np.random.default_rng([SHAPES.index(shape), round(100 * a), round(100 * b)])
    low, high = np.array([interval(rng, shape, a, b) for _ in range(samples)]).T
    return np.mean((low <= a * b) & (a * b <= high))


def main(samples=2000):
    print("| a | b | Measure | " + " | ".join(SHAPES) + " |")
    print("|---" * (3 + len(SHAPES)) + "|")
    met = True
    for a, b in [*NULLS, *EFFECTS]:
        found = np.array([coverage(shape, a, b, samples) for shape in SHAPES])
        shown = found if a * b else 1 - found
        within = (found >= 0.92) & (found <= 0.97) if a * b else shown <= 0.075
        met &= within.all()
        cells = (f"{v:.1%}" + ", missed" * (not ok) for v, ok in zip(shown, within, strict=True))
        measure = "Coverage" if a * b else "False positives"
        print(f"| {a:g} | {b:g} | {measure} | {' | '.join(cells)} |", flush=True)
    return int(not met)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
