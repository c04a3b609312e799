"""The families, the simulated data, and everything that the library says about them."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from meaning.claims import Reading
from scipy import special

import slopewise as sw

NUMERIC = ("dose", "age", "rest")
LEVELS = {"site": ("ash", "birch", "cedar"), "arm": ("ctrl", "drug")}
ROWS = 300


@dataclass(frozen=True)
class Family:
    """A kind of model. To bring a new one under every law, add it to FAMILIES."""

    name: str
    outcome: str  # The left side of the formula, in terms of the column y.
    draw: Callable  # Outcomes, from the linear predictor and a random generator.
    options: tuple = ()  # With any, the model is fitted by glm.
    mirror: Callable | None = None  # Outcomes for which every effect is exactly the opposite.
    link: Callable = lambda prediction: prediction  # From predict() to the linear predictor.
    spoken: Callable = lambda linear: linear  # From there to a prediction as sentences give it.

    def fit(self, terms, data):
        return (sw.glm if self.options else sw.lm)(
            f"{self.outcome} ~ {terms}", data, **dict(self.options)
        )

    def blocks(self, first, *rest, data):
        return sw.blocks([f"{self.outcome} ~ {first}", *rest], data, **dict(self.options))


FAMILIES = [
    Family("linear", "y", lambda eta, r: 3 * (eta + r.normal(0, 1.7, ROWS)), mirror=np.negative),
    Family(
        "logged",
        "log(y)",
        lambda eta, r: np.exp((eta + r.normal(0, 1.7, ROWS)) / 4),
        mirror=np.reciprocal,
        spoken=np.exp,
    ),
    Family(
        "logistic",
        "y",
        lambda eta, r: np.where(eta + r.logistic(size=ROWS) > 0, "yes", "no"),
        options=(("family", "binomial"),),
        mirror=lambda y: np.where(y == "yes", "no", "yes"),
        link=special.logit,
        spoken=lambda linear: 100 * special.expit(linear),
    ),
    Family(
        "poisson",
        "y",
        lambda eta, r: r.poisson(np.exp(1 + eta / 3)),
        options=(("family", "poisson"),),
        link=np.log,
        spoken=np.exp,
    ),
    Family(
        "negative binomial",
        "y",
        lambda eta, r: r.poisson(np.exp(1.5 + eta / 3) * r.gamma(6, 1 / 6, ROWS)),
        options=(("family", "negative_binomial"),),
        link=np.log,
        spoken=np.exp,
    ),
]
ORDINAL = Family(
    "ordinal",
    "y",
    lambda eta, r: np.digitize(eta + r.logistic(size=ROWS), [-1.5, 0, 1.5]) + 1,
    options=(("family", "ordinal"),),
    mirror=lambda y: 5 - y,
)
MULTINOMIAL = Family(
    "multinomial",
    "y",
    lambda eta, r: np.array(["bus", "car", "walk"])[
        (np.outer([0, 0.7, -0.5], eta) + r.gumbel(size=(3, ROWS))).argmax(axis=0)
    ],
    options=(("family", "multinomial"),),
)
# These have several predictions for a case, so test_claims_categories.py judges their directions.
CATEGORIES = [ORDINAL, MULTINOMIAL]
EVERY_FAMILY = [*FAMILIES, *CATEGORIES]

ADDITIVE = "dose + age + rest + site + arm"
PRODUCT = "dose * age + site + arm"
CROSSED = "dose * site + site * arm"
THREE_WAY = "dose * age * arm"
CURVED = "age + I(age^2) + dose"
CURVES = "(age + I(age^2)) * arm"


def simulate(family, seed=0, strength=1.0):
    """Outcomes rise with dose, fall with age, ignore rest, and run cedar < ash < birch."""
    random = np.random.default_rng(seed)
    dose, age, rest = random.normal(size=(3, ROWS))
    site, arm = random.integers(3, size=ROWS), random.integers(2, size=ROWS)
    eta = 0.8 * dose - 0.6 * age + np.array([0, 0.9, -1.1])[site] + 0.9 * (arm - 0.5)
    eta += 0.6 * dose * age - 0.4 * (age**2 - 1) + 0.5 * dose * (site - 1)
    columns = {"dose": 10 + 2 * dose, "age": 20 + 4 * age, "rest": 5 + 1.5 * rest}
    columns |= {"site": np.array(LEVELS["site"])[site], "arm": np.array(LEVELS["arm"])[arm]}
    return pl.DataFrame({"y": family.draw(strength * eta, random), **columns})


def read(result):
    """What a table, an explanation or a figure says."""
    if hasattr(result, "alt"):
        return Reading(f"{result.caption}\n\n{result.alt}\n\n{result.note}")
    return _written(result.save)


def report(model, **options):
    return _written(lambda path: model.report(path, figures=False, **options))


def _written(write):
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder, "said.md"))
        return Reading(path.read_text(encoding="utf-8"))


class Study:
    """One family on one data set, with predict() as the judge of what is true."""

    def __init__(self, family, data):
        self.family, self.data = family, data
        self.model = cache(lambda terms: family.fit(terms, data))
        self.said = cache(self._said)

    def _said(self, narrator, level=0.95):
        terms, tell = NARRATORS[narrator]
        result = tell(self.model(terms) if terms else self, level)
        return result if isinstance(result, Reading) else read(result)

    def predicted(self, terms, at):
        """The linear predictor, with other numbers at their means and other levels averaged."""
        axes = {name: [self.data[name].mean()] for name in NUMERIC} | LEVELS
        axes |= {name: [value] for name, value in at.items()}
        rows = dict(zip(axes, map(list, zip(*product(*axes.values()), strict=True)), strict=True))
        return self.family.link(np.array(self.model(terms).predict(rows)["estimate"])).mean()

    def effect(self, terms, moves, at):
        """A slope or a difference of levels. With two moves, how one changes with the other."""
        if not moves:
            return self.predicted(terms, at)
        (name, levels), *others = moves
        if levels:
            first, *rest = (self.effect(terms, others, at | {name: each}) for each in levels)
            return first - np.mean(rest)
        start = at.get(name, self.data[name].mean())
        low, high = (self.effect(terms, others, at | {name: start + h}) for h in (-0.5, 0.5))
        return high - low

    def average_effect(self, terms, name, levels):
        """The slope or the difference of levels in the prediction, averaged over the rows."""
        step = 1 if levels else 1e-4
        values = map(pl.lit, levels) if levels else (pl.col(name) + h * step for h in (0.5, -0.5))
        moved = (self.data.with_columns(value.alias(name)) for value in values)
        high, low = (np.mean(self.model(terms).predict(rows)["estimate"]) for rows in moved)
        return (high - low) / step

    def blocks(self):
        return self.family.blocks("dose", "rest", "arm", "age + site", data=self.data)


@cache
def study(family, seed=0, strength=1.0):
    return Study(family, simulate(family, seed, strength))


WEIGHTS = {"one": [2, -1, -1], "two": [0, 1, -1]}
# For each narrator: the model's terms, and what it says of that model at a confidence level.
NARRATORS = {
    "explain": (ADDITIVE, lambda m, c: m.explain(level=c)),
    "overview": (ADDITIVE, lambda m, c: m.overview(level=c)),
    "product overview": (PRODUCT, lambda m, c: m.overview(level=c)),
    "crossed overview": (CROSSED, lambda m, c: m.overview(level=c)),
    "three-way overview": (THREE_WAY, lambda m, c: m.overview(level=c)),
    "standardised": (ADDITIVE, lambda m, c: m.standardize().explain(level=c)),
    "product": (PRODUCT, lambda m, c: m.explain(level=c)),
    "standardised product": (PRODUCT, lambda m, c: m.standardize().explain(level=c)),
    "crossed": (CROSSED, lambda m, c: m.explain(level=c)),
    "curve": (CURVED, lambda m, c: m.explain(level=c)),
    "curves": (CURVES, lambda m, c: m.explain(level=c)),
    "differences": (ADDITIVE, lambda m, c: m.differences("site", level=c)),
    "standardised differences": (
        ADDITIVE,
        lambda m, c: m.standardize().differences("site", level=c),
    ),
    "differences by": (
        CROSSED,
        lambda m, c: m.differences("arm", by="site", adjust="none", level=c),
    ),
    "contrasts": (ADDITIVE, lambda m, c: m.contrasts("site", WEIGHTS, adjust="none", level=c)),
    "slopes": (PRODUCT, lambda m, c: m.slopes("dose", by="age", level=c)),
    "standardised slopes": (
        PRODUCT,
        lambda m, c: m.standardize().slopes("dose", by="age", level=c),
    ),
    "slopes by level": (CROSSED, lambda m, c: m.slopes("dose", by="site", level=c)),
    "three-way slopes": (THREE_WAY, lambda m, c: m.slopes("dose", by=["age", "arm"], level=c)),
    "regions": (PRODUCT, lambda m, c: m.johnson_neyman("dose", "age", level=c)),
    "regions of a difference": (
        "arm * age + dose",
        lambda m, c: m.johnson_neyman("arm", "age", level=c),
    ),
    "marginal effects": (ADDITIVE, lambda m, c: m.marginal_effects(level=c)),
    "report": (ADDITIVE, lambda m, c: report(m, level=c)),
    "product report": (PRODUCT, lambda m, c: report(m, level=c)),
    "standardised report": (ADDITIVE, lambda m, c: report(m.standardize(), level=c)),
    "blocks report": (None, lambda s, c: report(s.blocks(), level=c)),
    "test": (ADDITIVE, lambda m, c: m.test("dose = 0", level=c)),
    # These judge at .05, whatever the level.
    "joint test": (ADDITIVE, lambda m, _: m.test("dose = 0", "age = rest")),
    "anova": (CROSSED, lambda m, _: m.anova()),
    "compare": (None, lambda s, _: sw.compare(s.model("dose"), s.model("dose + arm"))),
    "blocks": (None, lambda s, _: s.blocks().explain()),
}
