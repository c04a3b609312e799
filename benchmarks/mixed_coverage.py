"""How often a mixed model's 95% intervals cover the truth, with 30 simulated groups.

    python benchmarks/mixed_coverage.py [SAMPLES]

x varies within and between groups, and z only between them. Both have an SD of 1 and are
independent, so a population's beta is its slope over the outcome's SD.
"""

import math
import sys
from typing import NamedTuple

import numpy as np

import slopewise as sw

GROUPS, ITEMS = 30, 20
SLOPES = np.array([0.5, 0.4])


class Population(NamedTuple):
    formula: str
    intercept_sd: float = 0.7
    slope_sd: float = 0.0
    item_sd: float = 0.0
    sizes: tuple[int, int] = (10, 10)
    family: str = "gaussian"

    @property
    def betas(self):
        random = self.intercept_sd**2 + self.slope_sd**2 + self.item_sd**2
        return SLOPES / (math.sqrt(SLOPES @ SLOPES + random + 1) if self.linear else 1)

    @property
    def linear(self):
        return self.family == "gaussian"


POPULATIONS = {
    "random intercepts": Population("y ~ x + z + (1 | id)"),
    "2 to 20 rows, ICC .7": Population("y ~ x + z + (1 | id)", 1.5, sizes=(2, 20)),
    "random slopes": Population("y ~ x + z + (x | id)", slope_sd=0.4),
    "crossed": Population("y ~ x + z + (1 | id) + (1 | item)", item_sd=0.6, sizes=(20, 20)),
    "logistic": Population("y ~ x + z + (1 | id)", sizes=(20, 20), family="binomial"),
}


def simulated(population, random):
    group = np.repeat(np.arange(GROUPS), random.integers(*population.sizes, GROUPS, endpoint=True))
    item = np.arange(len(group)) % ITEMS
    shared, z, intercept, slope = random.normal(size=(4, GROUPS))[:, group]
    x = math.sqrt(0.3) * shared + math.sqrt(0.7) * random.normal(size=len(group))
    eta = SLOPES @ [x, z] + population.intercept_sd * intercept + population.slope_sd * slope * x
    eta += population.item_sd * random.normal(size=ITEMS)[item]
    y = (
        eta + random.normal(size=len(x))
        if population.linear
        else eta > random.logistic(size=len(x))
    )
    return {"y": y * 1.0, "x": x, "z": z, "id": group, "item": item}


def covered(population, random):
    model = sw.glm(population.formula, simulated(population, random), population.family)
    tables = (model.coefficients(), model.betas())
    low, high = (np.concatenate([t[end][-2:] for t in tables]) for end in ("conf_low", "conf_high"))
    truth = np.append(SLOPES, population.betas)
    return (low <= truth) & (truth <= high)


def main(samples):
    error = 100 * math.sqrt(0.95 * 0.05 / samples)
    print(f"Coverage in %. {samples:,} samples a row give a Monte Carlo SE of {error:.2f}.\n")
    print(f"{'':22}" + "".join(f"{name:>9}" for name in ("b of x", "b of z", "beta x", "beta z")))
    for seed, (name, population) in enumerate(POPULATIONS.items()):
        random = np.random.default_rng(seed)
        shares = np.mean([covered(population, random) for _ in range(samples)], axis=0)
        print(f"{name:22}" + "".join(f"{100 * share:9.1f}" for share in shares), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
