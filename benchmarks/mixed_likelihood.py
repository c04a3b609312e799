"""Our mixed models beside lme4's, on simulated designs. It needs R, with lmerTest and jsonlite.

    python benchmarks/mixed_likelihood.py [LINEAR DESIGNS] [LAPLACE DESIGNS] [SEED]

The designs are unbalanced, and many are singular, badly scaled, off centre or short of groups. It
fails if our log-likelihood is ever lower than lme4's by more than 1e-4. Where the two reach the
same maximum, it also compares the errors, the df and an F test's denominator.
"""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from scipy import special

from slopewise.core.moments import Moments
from slopewise.models.binomial.kind import Binomial
from slopewise.models.counts.poisson import Poisson
from slopewise.models.mixed import solver

SHAPES = {
    "intercept": [("1", "g")],
    "slope": [("1 + x", "g")],
    "two slopes": [("1 + x + v", "g")],
    "uncorrelated": [("1", "g"), ("0 + x", "g"), ("0 + v", "g")],
    "nested": [("1", "g"), ("1", "inner")],
    "nested slopes": [("1 + x", "g"), ("1 + x", "inner")],
    "three levels": [("1", "g"), ("1", "inner"), ("1", "innermost")],
    "crossed": [("1", "g"), ("1", "item")],
    "crossed slopes": [("1 + x", "g"), ("1 + v", "item")],
    "nested and crossed": [("1 + x", "g"), ("1", "inner"), ("1", "item"), ("1", "day")],
}
IN_R = """
suppressMessages({library(lmerTest); library(jsonlite)})
folder <- commandArgs(TRUE)
fitted <- function(case) {
  d <- read.csv(file.path(folder, case$file))
  f <- as.formula(case$formula, environment())
  # The usual tolerance leaves the modes, and so the likelihood, out by more than we ask here.
  if (case$family != "gaussian")
    m <- glmer(f, d, case$family, weights = w, control = glmerControl(tolPwrss = 1e-11))
  else m <- lmer(f, d, REML = case$reml, weights = w)
  found <- list(log_likelihood = c(logLik(m)), errors = coef(summary(m))[, 2])
  # glmer's errors for a singular fit do not come from the Hessian.
  if (case$family != "gaussian") return(if (isSingular(m)) found[1] else found)
  c(found, list(df = c(coef(summary(m))[, "df"], contestMD(m, diag(4)[2:4, ])$DenDF)))
}
quietly <- function(case) tryCatch(
  suppressMessages(suppressWarnings(fitted(case))), error = function(e) NULL
)
cases <- read_json(file.path(folder, "cases.json"))
cat(toJSON(lapply(cases, quietly), digits = NA, auto_unbox = TRUE, null = "null"))
"""


@dataclass
class Case:
    shape: str
    family: str
    reml: bool
    plain: bool
    """Whether the predictors are near zero and of ordinary size."""
    data: dict

    @property
    def formula(self):
        random = " + ".join(f"({columns} | {group})" for columns, group in SHAPES[self.shape])
        return f"y ~ x + v + b + offset(o) + {random}"

    def columns(self, text):
        names = [name for name in text.split(" + ") if name != "0"]
        return np.array([self.data["w"] * 0 + 1 if n == "1" else self.data[n] for n in names])

    def rows(self):
        data, shape, x = self.data, SHAPES[self.shape], self.columns("1 + x + v + b")
        z = [self.columns(text) for text, _ in shape]
        terms = [
            solver.RandomTerm(group, int(data[group].max()) + 1, len(own))
            for (_, group), own in zip(shape, z, strict=True)
        ]
        slab = solver.MixedSlab(x, data["y"], z, data, data["w"], data["o"])
        compressed = Moments.of(np.vstack([x[1:], data["y"] - data["o"]]), data["w"]).compressed(
            True
        )
        return solver.MixedRows.of(
            lambda summarise, _: summarise(slab), terms, compressed, hold=True
        )

    def fit(self):
        y, w = self.data["y"], self.data["w"]
        if self.family == "gaussian":
            return solver.fit_linear(solver.MixedSummary.of(self.rows()), reml=self.reml)
        if self.family == "poisson":
            start, constant = [np.log(y.mean()), 0, 0, 0], -special.gammaln(y + 1).sum()
            return solver.fit_laplace(self.rows(), Poisson(), np.array(start), constant)
        constant = np.log(special.binom(w, np.rint(w * y))).sum()
        return solver.fit_laplace(self.rows(), Binomial(), np.zeros(4), constant)


def grouping(random, least):
    count = int(np.exp(random.uniform(np.log(4), np.log(80))))
    sizes = random.lognormal(np.log(random.uniform(4, 25)), random.choice([0.1, 0.6, 1.2]), count)
    sizes = np.clip(sizes * max(1, least / sizes.sum()), 1, 300).astype(int)
    g = np.repeat(np.arange(count), sizes)
    inner = 4 * g + random.integers(random.integers(2, 5), size=len(g))
    shares = random.dirichlet(np.full(random.integers(3, 30), random.choice([1, 20])))
    groups = {
        "g": g,
        "inner": inner,
        "innermost": 2 * inner + random.integers(2, size=len(g)),
        "item": random.choice(len(shares), len(g), p=shares),
        "day": random.integers(5, size=len(g)),
    }
    return {name: np.unique(codes, return_inverse=True)[1] for name, codes in groups.items()}


def simulated(number, family, seed):
    random, shape = np.random.default_rng([seed, number]), list(SHAPES)[number % len(SHAPES)]
    linear = family == "gaussian"
    while True:
        data = grouping(random, 30 if linear else 200)
        g, n = data["g"], len(data["g"])
        between = random.normal(size=(2, g.max() + 1))[:, g]
        data["x"] = random.normal(size=n) + random.choice([0, 1]) * between[0]
        data |= {"v": (random.random(n) < 0.4) * 1.0, "b": between[1], "w": np.ones(n)}
        case = Case(shape, family, random.random() < 0.7, random.random() < 0.6, data)
        terms = [(case.columns(text), data[group]) for text, group in SHAPES[shape]]
        if all(len(z) * (codes.max() + 1) < 0.9 * n for z, codes in terms):
            break
    eta = 0.3 * data["x"] - 0.4 * data["v"] + 0.2 * data["b"]
    for z, codes in terms:
        # A column of zeros makes a variance zero, or a correlation ±1.
        root = random.normal(size=(len(z), len(z))) * (random.random(len(z)) > 0.25)
        root *= 10 ** random.uniform(-1, random.choice([0.3, 2]) if linear else -0.2, (len(z), 1))
        eta += (z * (root @ random.normal(size=(len(z), codes.max() + 1)))[:, codes]).sum(axis=0)
    data["o"] = random.normal(size=n) * (family == "poisson") / 2
    if linear:
        data["w"] = random.lognormal(0, random.choice([0, 0, 1]), n)
        data["y"] = eta + random.standard_t(random.choice([4, 100]), n) / np.sqrt(data["w"])
        if not case.plain:
            data["y"] = (data["y"] + random.choice([0, 1e4])) * 10 ** random.uniform(-4, 4)
    elif family == "poisson":
        data["y"] = random.poisson(np.exp(eta + data["o"] + random.uniform(-1, 4))) * 1.0
    else:
        data["w"] = random.integers(1, random.choice([2, 12]), n) * 1.0
        data["y"] = random.binomial(data["w"].astype(int), special.expit(eta)) / data["w"]
    if not case.plain:
        data["x"] = (data["x"] + random.choice([0, 5, 400])) * 10 ** random.uniform(-3, 3)
    return case


def in_r(cases):
    with tempfile.TemporaryDirectory() as name:
        folder, index = Path(name), []
        for number, case in enumerate(cases):
            pl.DataFrame(case.data).write_csv(folder / (file := f"{number}.csv"))
            index.append(
                {"file": file, "formula": case.formula, "family": case.family, "reml": case.reml}
            )
        (folder / "cases.json").write_text(json.dumps(index))
        (folder / "fit.R").write_text(IN_R)
        return json.loads(subprocess.check_output(["Rscript", folder / "fit.R", folder]))


def report(title, cases):
    """Print the comparison, and return the most that we fall short by."""
    fits = [case.fit() for case in cases]
    pairs = [(c, fit, r) for c, fit, r in zip(cases, fits, in_r(cases), strict=True) if r]
    leads = np.array([fit.log_likelihood - r["log_likelihood"] for _, fit, r in pairs])
    print(f"{title}: {len(cases)} designs, {sum(fit.singular for fit in fits)} singular")
    print(f"  lme4 gave no fit for {len(cases) - len(pairs)}")
    for word, gaps in (("lower", -leads), ("higher", leads)):
        print(f"  ours is {word} by over 1e-4 in {(gaps > 1e-4).sum()}, at most {gaps.max():.2g}")
    print(f"  the median fit takes {np.median([fit.evaluations for fit in fits]):.0f} evaluations")
    gaps = {"errors": [], "df": []}
    for (case, fit, r), lead in zip(pairs, leads, strict=True):
        if case.plain and "errors" in r and abs(lead) < 1e-6:
            gaps["errors"].append(np.abs(fit.basis.errors() / r["errors"] - 1).max())
            if "df" in r:
                df = np.append(fit.basis.df(), fit.basis.joint(np.eye(4)[1:]).df_residual)
                gaps["df"].append(np.abs(df / r["df"] - 1).max())
    for name, found in gaps.items():
        if found:
            middle, most = np.median(found), max(found)
            print(f"  {name} differ by {middle:.0e} typically, {most:.0e} at most, in {len(found)}")
    return -leads.min()


def main(linear=300, laplace=100, seed=1):
    families = ["binomial" if i // len(SHAPES) % 2 else "poisson" for i in range(laplace)]
    worst = [
        report(title, [simulated(i, family, seed) for i, family in enumerate(own)])
        for title, own in (("Linear", ["gaussian"] * linear), ("Laplace", families))
        if own
    ]
    return int(max(worst) > 1e-4)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
