"""How often the checks warn on simulated data: on sound models, and on clearly faulty ones.

    python benchmarks/false_alarms.py [RUNS]

It fails if over 10% of the sound data sets draw any warning.
"""

import sys
from contextlib import suppress

import numpy as np

import slopewise as sw
from slopewise.analyses.checks.tables import serious_checks
from slopewise.models.likelihood.point import NoMaximumError

SIZES = (50, 500, 50_000)
FORMULA = "y ~ a + b + g"


def predictors(rng, n):
    a = rng.normal(size=n)
    return {"a": a, "b": 0.4 * a + rng.normal(size=n), "g": rng.choice(["one", "two"], n)}


def signal(d):
    return 0.6 * d["a"] - 0.4 * d["b"] + 0.4 * (d["g"] == "two")


def drifting(rng, n):
    """Errors whose correlation from one row to the next is 0.7."""
    return np.convolve(rng.normal(size=n + 39), 0.7 ** np.arange(40), "valid")


def mistyped(rng, d, n):
    y = signal(d) + rng.normal(size=n)
    d["a"][0] = 3 * np.sqrt(n)
    return y


def twins(rng, d, n):
    d["b"] = d["a"] + 0.1 * rng.normal(size=n)
    return signal(d) + rng.normal(size=n)


def events(rng, eta):
    return (rng.logistic(size=len(eta)) < eta).astype(int)


LINEAR = {
    "sound": (None, lambda rng, d, n: signal(d) + rng.normal(size=n)),
    "curved": ("curvature", lambda rng, d, n: signal(d) + 0.6 * d["a"] ** 2 + rng.normal(size=n)),
    "uneven": ("breusch_pagan", lambda rng, d, n: signal(d) + rng.normal(0, np.exp(0.6 * d["a"]))),
    "skewed": ("skewness", lambda rng, d, n: signal(d) + rng.lognormal(size=n)),
    "drifting": ("durbin_watson", lambda rng, d, n: signal(d) + drifting(rng, n)),
    "collinear": ("vif", twins),
    "one wild row": ("influence", mistyped),
}
LOGISTIC = {
    "sound": (None, lambda rng, d, n: events(rng, signal(d))),
    "curved": ("curvature", lambda rng, d, n: events(rng, signal(d) + 1.5 * d["a"] ** 2 - 1.5)),
}
POISSON = {
    "sound": (None, lambda rng, d, n: rng.poisson(np.exp(signal(d)))),
    "curved": (
        "curvature",
        lambda rng, d, n: rng.poisson(np.exp(signal(d) + 1 - 0.5 * d["a"] ** 2)),
    ),
}


def spread_counts(rng, eta):
    return rng.poisson(np.exp(1 + eta) * rng.gamma(2, 0.5, len(eta)))


def ratings(rng, eta, stretch=1):
    return np.digitize(eta + stretch * rng.logistic(size=len(eta)), [-1.5, -0.4, 0.6, 1.8])


def choices(rng, d, bend=0):
    utilities = np.array([0 * d["a"], signal(d) + bend, 0.5 * d["b"] - 0.2])
    return (utilities + rng.gumbel(size=utilities.shape)).argmax(axis=0)


def with_zeros(rng, counts):
    return counts * (rng.random(len(counts)) > 0.25)


POISSON["a quarter more zeros"] = (
    "zeros",
    lambda rng, d, n: with_zeros(rng, rng.poisson(np.exp(signal(d) + 1))),
)
NEGATIVE_BINOMIAL = {
    "sound": (None, lambda rng, d, n: spread_counts(rng, signal(d))),
    "curved": (
        "curvature",
        lambda rng, d, n: spread_counts(rng, signal(d) + 1 - 0.5 * d["a"] ** 2),
    ),
    "a quarter more zeros": (
        "zeros",
        lambda rng, d, n: with_zeros(rng, spread_counts(rng, signal(d) + 1.5)),
    ),
}
ORDINAL = {
    "sound": (None, lambda rng, d, n: ratings(rng, signal(d))),
    "curved": ("curvature", lambda rng, d, n: ratings(rng, signal(d) + d["a"] ** 2 - 1)),
    "not proportional": (
        "proportional_odds",
        lambda rng, d, n: ratings(rng, signal(d), np.where(d["g"] == "two", 2, 0.7)),
    ),
}
MULTINOMIAL = {
    "sound": (None, lambda rng, d, n: choices(rng, d)),
    "curved": ("curvature", lambda rng, d, n: choices(rng, d, 1.5 * d["a"] ** 2 - 1.5)),
}
KINDS = {
    "gaussian": ("Linear", LINEAR),
    "binomial": ("Logistic", LOGISTIC),
    "poisson": ("Poisson", POISSON),
    "negative_binomial": ("Negative binomial", NEGATIVE_BINOMIAL),
    "ordinal": ("Ordinal", ORDINAL),
    "multinomial": ("Multinomial", MULTINOMIAL),
}


def simulated(rng, family, outcome, n):
    """A small sample may be separated, and then another is drawn."""
    while True:
        data = predictors(rng, n)
        data["y"] = outcome(rng, data, n)
        with suppress(NoMaximumError):
            return sw.glm(FORMULA, data, family)


def shares(family, wanted, outcome, n, runs):
    """How often `wanted` warns, or any check if it is None, and how often `fit` has a line."""
    rng, warned, lines = np.random.default_rng(n), 0, 0
    for _ in range(runs):
        model = simulated(rng, family, outcome, n)
        faults = {row["check"] for row in model.check() if row["verdict"] in ("warning", "serious")}
        # Too few events is a true statement about the sample, and no fault of the model.
        warned += bool(faults - {"events"}) if wanted is None else wanted in faults
        quick = serious_checks(model._subject, 0.95).checks
        lines += any(check.verdict == "serious" for check in quick)
    return warned / runs, lines / runs


def main(runs=500):
    print("| Model | Data | " + " | ".join(f"n = {n:,}" for n in SIZES) + " |")
    print("|---" * (2 + len(SIZES)) + "|")
    worst = 0
    for family, (label, cases) in KINDS.items():
        for name, (wanted, outcome) in cases.items():
            counts = [max(runs // (5 if wanted else 1) // (5 if n > 5000 else 1), 1) for n in SIZES]
            found = [
                shares(family, wanted, outcome, n, k) for n, k in zip(SIZES, counts, strict=True)
            ]
            cells = " | ".join(f"{warned:.0%} ({lines:.0%})" for warned, lines in found)
            print(f"| {label} | {name} | {cells} |", flush=True)
            worst = max(worst, *(0 if wanted else warned for warned, _ in found))
    return int(worst > 0.1)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
