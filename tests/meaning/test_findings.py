"""Move the inputs as each finding says, and see the public predictions move as it says."""

import math
from itertools import product

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import slopewise as sw
from slopewise.analyses.explain.account import Account
from slopewise.analyses.explain.findings import Curve, Effect, WholeTerm
from slopewise.formula.coding import CODINGS
from slopewise.inference.conditions import Among, At, Step


def simulated(n=300):
    random = np.random.default_rng(5)
    x, z, logged = random.normal([[10], [3], [9]], [[2], [1], [0.6]], (3, n))
    g, h = random.choice(["a", "b", "c"], n), random.choice(["no", "yes"], n)
    signal = 0.3 * (x - 10) * (z - 2) - 0.1 * (x - 10) ** 2 + logged - 9 + (g == "c")
    columns = {"x": x, "z": z, "p": np.exp(logged), "g": g, "h": h, "share": random.random(n)}
    columns |= {"b": random.integers(0, 2, n), "sex": random.integers(1, 3, n)}
    columns |= {"t": random.random(n) < 0.4, "k": random.integers(1, 5, n)}
    columns |= {"cell": np.where(g == "c", "u", random.choice(["u", "v"], n))}
    columns |= {"y": 30 + signal + random.normal(size=n), "e": random.random(n) < expit(signal)}
    return pl.DataFrame(columns)


DATA = simulated()
INVERSES = {
    "sqrt(p)": lambda value: {"p": value**2},
    "exp(z)": lambda value: {"z": math.log(value) if value else -800},
    "log(x/share)": lambda value: {"x": math.exp(value) / 2, "share": 0.5},
    "x/share": lambda value: {"x": value / 2, "share": 0.5},
}
"""Columns that give a value to each expression of which a finding may speak."""

DESIGNS = [
    *("1", "x", "x + z + p + share", "b + sex + t", "g + factor(k) + x", "x + z + I(x + z)"),
    *("x * z", "x * g + z", "x * b", "x * sex * t", "g * h", "g * h * t", "x * z * share"),
    *("x * z * g", "x * g * h", "x * z + x * g + z * h", "(x + z + g + h)^2", "I(x * z) + x + z"),
    *("g/x", "g/h", "g/h/x", "x + x:z", "x + x:g", "x:z", "x:g + h", "g:h", "g * cell + x"),
    *("0 + x + z", "0 + g", "0 + g + h + x", "0 + g * x", "0 + g:h", "0 + g/x", "0 + x + g:x"),
    *(
        "log(p)",
        "log2(p) * g",
        "log10(p / 1000) * x",
        "log1p(k) + log(x + 5, 3)",
        "log(p) * log(x)",
    ),
    *("I(-log(p)) * h", "scale(log(p)) * z", "log(x/share) + g", "sqrt(p) + g", "exp(z) * h"),
    *("I(x / 10) + I(5 - z)", "I(x - 8) * I(2 * z + 1)", "I(-x) * g", "scale(x) * center(z)"),
    *("x + I(x^2)", "x + I(x^2) + I(x^3) + g", "poly(x, 2) + z", "poly(x, 3) * h", "p + log(p)"),
    *("(x + I(x^2)) * z", "center(x) + I(center(x)^2)", "log(p) + I(log(p)^2)", "z + I(z^2) + x*g"),
    *("I(x - 8) + I((x - 8)^2) + h", "poly(x, 2, raw = TRUE)", "x + offset(z / 9)"),
]
OWN = {"ends": [-1, 0, 1], "middle": [-1, 2, -1]}
CODED = [
    (design, {"coding": {"g": coding, "h": "sum"}})
    for coding in (*CODINGS[1:], OWN, {"uneven": [0, 1, 3]})
    for design in ("g + h + x", "g * h", "x * g * h", "0 + h + g")
]
CODED += [("g * x", {"reference": {"g": "c"}}), ("x * z + g", {"weights": "k"})]
VIEWS = {
    "original": lambda model: model,
    "centred": lambda model: model.center(),
    "standardised": lambda model: model.standardize(interval="classical"),
    "two_sd": lambda model: model.standardize("two_sd", interval="classical"),
}


def columns_for(node, value):
    inverse = INVERSES.get(
        node.text.removeprefix("I(").removesuffix(")" * node.text.startswith("I("))
    )
    return inverse(value) if inverse else {node.name: value}


def mixture(part):
    """A condition, or a comparison of levels, as weights on settings of the data's columns."""
    if isinstance(part, At):
        return [(1, columns_for(part.node, part.value))]
    [name], labels = part.factor.node.variables, part.factor.levels.labels
    return [(w, {name: label}) for w, label in zip(part.weights, labels, strict=True) if w]


def moved(move, stretch):
    """A move from a starting point that is `stretch` times the finding's own example."""
    if not isinstance(move, Step):
        return mixture(move)
    start = move.start if move.kind == "switch" else move.start * stretch
    end = (
        (start + move.plus) * move.size - move.plus
        if move.kind == "multiply"
        else start + move.size
    )
    return [(-1, columns_for(move.node, start)), (1, columns_for(move.node, end))]


class Judge:
    """Checks findings against nothing but `predict` and the data."""

    def __init__(self, model, options):
        self.model, self.scaled = model, model._subject.scaled
        self.design = self.scaled.fit.design
        self.weights = DATA[options["weights"]].to_numpy() if "weights" in options else None

    def mean_and_sd(self, values):
        variance = np.cov(values, aweights=self.weights, ddof=0) * len(DATA) / (len(DATA) - 1)
        return np.average(values, weights=self.weights), math.sqrt(variance)

    def predicted(self, mixtures, others):
        corners = list(product(*mixtures))
        rows = [others | {k: v for _, at in corner for k, v in at.items()} for corner in corners]
        new = {name: [row[name] for row in rows] for name in others}
        found = np.array(self.model.predict(new, scale="link")["estimate"], float)
        return found @ [math.prod(weight for weight, _ in corner) for corner in corners]

    def at_average(self, mixtures):
        """With every other number at its mean, and the levels of other factors weighted equally."""
        settled = {name for mix in mixtures for name in mix[0][1]}
        factors = {f.node.variables[0]: f.levels.labels for f in self.design.factors.values()}
        rest = [
            [(1 / len(labels), {name: label}) for label in labels]
            for name, labels in factors.items()
            if name not in settled
        ]
        numeric = DATA.select(pl.selectors.numeric())
        means = {column.name: self.mean_and_sd(column.to_numpy())[0] for column in numeric}
        return self.predicted([*mixtures, *rest], DATA.row(0, named=True) | means)

    def in_units(self, value, effect, standard):
        if not (standard and self.scaled.fit.squares):
            return value
        y = DATA["y"].to_numpy()
        mean, sd = self.mean_and_sd(np.log(y) if self.design.outcome.name == "log(y)" else y)
        return (value - mean * (self.scaled.centred and not effect.moves)) / sd

    def effect(self, effect, standard, averaged=()):
        conditions = [mixture(c) for c in (*effect.conditions, *averaged)]
        if self.design.offsets and not effect.moves:
            return
        for row, stretch in (0, 1), (1, 0.8), (2, 1.3):
            moves = [moved(move, stretch) for move in effect.moves]
            found = self.predicted([*moves, *conditions], DATA.row(row, named=True))
            assert effect.estimate.value == close(self.in_units(found, effect, standard)), effect
        for part in (*effect.moves, *effect.conditions):
            self.description(part)
        if effect.typical:
            self.effect(effect.typical, standard)
        if effect.standard:
            self.effect(effect.standard, standard=True)
        if effect.responses:
            ends = sorted(moved(effect.moves[0], 1), key=lambda end: end[0])
            links = [self.at_average([[(1, at)], *conditions]) for _, at in ends]
            assert effect.responses == close(expit(links))

    def description(self, part):
        """What is called an SD, a mean or outside the data really is so."""
        if not isinstance(part, Step | At) or part.node.text not in DATA.columns:
            return
        values = DATA[part.node.text].to_numpy()
        mean, sd = self.mean_and_sd(values)
        if isinstance(part, At):
            assert part.outside != (values.min() <= part.value <= values.max())
            if part.role == "geometric mean":
                assert math.log(part.value) == close(self.mean_and_sd(np.log(values))[0])
            elif part.role:
                assert part.value == close(
                    mean + sd * {"below": -1, "mean": 0, "above": 1}[part.role]
                )
        elif part.spread:
            logged = part.kind == "multiply"
            sd = self.mean_and_sd(np.log(values + part.plus))[1] if logged else sd
            size = math.log(part.size) if logged else part.size
            assert size == close(sd * {"sd": 1, "two_sd": 2}[part.spread])

    def curve(self, curve, standard):
        conditions, name = [mixture(c) for c in curve.conditions], curve.node.text

        def height(value):
            return self.at_average([[(1, {name: value})], *conditions])

        rows = DATA
        for c in curve.conditions:
            if isinstance(c, Among) and c.weights.max() == 1:
                level = c.factor.levels.labels[c.weights.argmax()]
                rows = rows.filter(pl.col(c.factor.name) == level)
        low, high = rows[name].min(), rows[name].max()
        assert curve.ends == close([height(low), height(high)])
        for turn in curve.turns:
            assert turn.prediction == close(top := height(turn.value))
            assert turn.inside == (low <= turn.value <= high)
            assert len({height(turn.value * near) < top for near in (0.999, 1.001)}) == 1
        directions = np.sign(np.diff([height(value) for value in np.linspace(low, high, 12)]))
        assert np.count_nonzero(np.diff(directions)) <= sum(turn.inside for turn in curve.turns)
        if tangent := curve.tangent:
            [step], [at] = tangent.moves, tangent.conditions
            if step.kind == "multiply":
                ends = at.value * step.size ** np.array([-1e-4, 1e-4])
            else:
                ends = at.value + step.size * np.array([-1e-4, 1e-4])
            slope = (height(ends[1]) - height(ends[0])) / 2e-4
            assert tangent.estimate.value == close(self.in_units(slope, tangent, standard))

    def everything(self):
        standard = self.scaled.standardized
        betas = None if standard else self.model.standardize(interval="classical")._subject.scaled
        findings = [
            f
            for own in Account(self.model._subject, 0.95, betas or self.scaled).lesson.values()
            for f in own
        ]
        assert not all(isinstance(finding, WholeTerm) for finding in findings)
        for finding in findings:
            if isinstance(finding, Effect):
                self.effect(finding, standard)
            elif isinstance(finding, Curve):
                self.curve(finding, standard)


def close(value):
    return pytest.approx(value, rel=1e-6, abs=1e-8)


@pytest.mark.parametrize(("design", "options"), [*((d, {}) for d in DESIGNS), *CODED], ids=str)
def test_linear(design, options):
    model = sw.lm(f"y ~ {design}", DATA, **options)
    for view in VIEWS.values():
        Judge(view(model), options).everything()


@pytest.mark.parametrize("outcome", ["e", "log(y)"])
@pytest.mark.parametrize("design", DESIGNS[1::3])
def test_log_odds_and_logged_outcomes(outcome, design):
    model = (sw.glm if outcome == "e" else sw.lm)(f"{outcome} ~ {design}", DATA)
    for view in "original", "standardised":
        Judge(VIEWS[view](model), {}).everything()
