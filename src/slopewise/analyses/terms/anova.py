"""Tests of whole terms, of types I, II and III, with their effect sizes."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cache, reduce
from itertools import combinations
from typing import Any

import numpy as np
from scipy import special

from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError, one_of
from slopewise.core.estimates import JointTest
from slopewise.core.frozen import frozen
from slopewise.formula.design import Column, Design, Term
from slopewise.inference.submodels import Loss, Submodels, testable
from slopewise.inference.units import Scaled, mean_centred
from slopewise.models.likelihood.point import factorised
from slopewise.models.solving.solve import solve

_TYPES = {"1": 1, "2": 2, "3": 3, "I": 1, "II": 2, "III": 3}


@frozen
class TermTest:
    term: Term
    sum_sq: float
    """In the model's units. It and the effect sizes are NaN without sums of squares."""
    test: JointTest
    partial_eta_sq: float
    partial_omega_sq: float
    cohens_f_sq: float


@frozen
class Anova:
    scaled: Scaled
    type: int
    tests: Sequence[TermTest]
    at_means: bool
    """Whether a term that is part of a product is tested where the other numbers are average."""

    def columns(self) -> dict[str, list[Any]]:
        fit, tests = self.scaled.fit, self.tests
        columns: dict[str, list[Any]] = {
            "term": [t.term.name for t in tests],
            "sum_sq": [t.sum_sq for t in tests],
            "df": [int(t.test.df) for t in tests],
            "df_denominator": [t.test.df_residual for t in tests],
            "statistic": [t.test.reported for t in tests],
            "p_value": [t.test.p_value for t in tests],
        }
        if not (fit.mixed and fit.link.straight):
            del columns["df_denominator"]
        if not fit.squares:
            del columns["sum_sq"]
            return columns
        for name in ("partial_eta_sq", "partial_omega_sq", "cohens_f_sq"):
            columns[name] = [getattr(t, name) for t in tests]
        residuals = {
            "term": "Residuals",
            "sum_sq": fit.deviance / self.scaled.outcome.scale**2,
            "df": int(fit.df_residual),
        }
        return {name: [*values, residuals.get(name, math.nan)] for name, values in columns.items()}


def largest_partial_eta_sq(test: JointTest) -> float:
    """The upper end of the 95% interval that the noncentral F gives an ordinary F test."""
    tail, (df, df_residual) = 0.025, (test.df, test.df_residual)
    # As F falls far below chance that interval shrinks to nothing, which would claim too much.
    statistic = np.maximum(test.statistic, special.fdtri(df, df_residual, 0.1))
    noncentrality = float(special.ncfdtrinc(df, df_residual, tail, statistic))
    return noncentrality / (noncentrality + df_residual)


def type_named(type: int | str) -> int:
    return _TYPES[one_of("type of test", str(type).upper(), list(_TYPES))]


def anova(scaled: Scaled, type: int | str = 2) -> Anova:
    number, fit, design = type_named(type), scaled.fit, scaled.fit.design
    if fit.moments is None or math.isnan(fit.n):
        raise SlopewiseError(
            "These figures do not determine sums of squares. Give from_summary() the correlations "
            "of all the variables, and n."
        )
    if number == 3:
        view = mean_centred(fit)
        losses = _third(view)
    else:
        # Centring matters only to powers, as in x + I(x^2), where it moves the test of x.
        moved = scaled.centred and scaled.method not in ("columns", "y") and design.has_products
        view = mean_centred(fit) if moved and design.intercept else Scaled(fit)
        losses = _first_or_second(view, number)
    tests = [_term_test(scaled, *pair) for pair in zip(design.terms, losses, strict=True)]
    return Anova(scaled, number, tests, view.centred)


def _term_test(scaled: Scaled, term: Term, loss: Loss) -> TermTest:
    fit = scaled.fit
    squares = loss.deviance if fit.squares and loss.df else math.nan
    residual = fit.deviance if fit.deviance > 0 else math.nan
    variance = residual / fit.df_residual if fit.df_residual else math.nan
    omega = (squares - loss.df * variance) / (squares + (fit.n - loss.df) * variance)
    return TermTest(
        term,
        squares / scaled.outcome.scale**2,
        loss.test(fit),
        squares / (squares + residual),
        float(np.maximum(omega, 0)),
        squares / residual,
    )


def containing(design: Design, term: Term) -> list[Term]:
    """The interactions that a term is part of."""
    own = {node.text for node in term.predictors}
    wider = (other for other in design.terms if len(other.predictors) > len(own))
    return [other for other in wider if own <= {node.text for node in other.predictors}]


def _first_or_second(view: Scaled, type: int) -> list[Loss]:
    """Test each term in the model that lacks the later terms, or those that contain it."""
    fit, terms = view.fit, view.fit.design.terms
    if type == 1 and fit.squares and not fit.robust and view.rescaling is None:
        effects, kept = solve(fit.compressed).effects ** 2, fit.basis.kept
        return [Loss(int(kept[t.columns].sum()), float(effects[t.columns].sum())) for t in terms]
    submodels = Submodels(fit)

    @cache
    def without(absent: frozenset[Term]) -> Loss:
        columns = sorted(j for term in absent for j in term.columns)
        return submodels.loss(testable(fit.basis.null_space, view.change[columns]))

    losses = []
    for position, term in enumerate(terms):
        absent = frozenset(terms[position + 1 :] if type == 1 else containing(fit.design, term))
        if not fit.mixed:
            losses.append(without(absent | {term}) - without(absent))
        # Its df belong to one set of restrictions, written as in lmerTest, and do not subtract.
        elif type == 2 and not absent:
            losses.append(without(frozenset([term])))
        else:
            losses.append(submodels.loss(_after_the_rest(view, term, absent)))
    return losses


def _after_the_rest(view: Scaled, term: Term, absent: frozenset[Term]) -> Floats:
    """The restrictions that a term adds nothing to the others that are present, as in lmerTest."""
    fit, columns = view.fit, view.fit.information_root @ np.linalg.inv(view.change)
    skipped = {j for each in (term, *absent) for j in each.columns}
    order = [*(j for j in range(len(view.change)) if j not in skipped), *term.columns]
    kept = np.array(order)[factorised(columns[:, order]).kept]
    axes, triangle = np.linalg.qr(columns[:, kept])
    own = np.isin(kept, term.columns)
    rows: Floats = (axes / triangle.diagonal())[:, own].T @ fit.information_root
    return rows


def _third(centred: Scaled) -> list[Loss]:
    submodels, null_space = Submodels(centred.fit), centred.fit.basis.null_space
    return [
        submodels.loss(testable(null_space, rows @ centred.change))
        for rows in _marginal_hypotheses(centred)
    ]


def _marginal_hypotheses(centred: Scaled) -> Iterator[Floats]:
    """For each term, its effects with every other factor averaged equally over its levels.

    A term that R codes with a dummy for each level also takes the margins that no earlier term has.
    """
    design = centred.fit.design
    assert centred.rescaling is not None
    monomials = centred.rescaling.monomials
    alike: dict[tuple[int, ...], list[int]] = {}
    for j, monomial in enumerate(monomials):
        alike.setdefault(monomial, []).append(j)
    taken: set[tuple[tuple[int, ...], frozenset[str]]] = set()
    if design.intercept:
        taken.add(((), frozenset()))
    for term in design.terms:
        parts: list[Floats] = [np.empty((0, len(monomials)))]
        for monomial in dict.fromkeys(monomials[j] for j in term.columns):
            for factors in _margins(design.columns[term.columns[0]]):
                if (monomial, factors) not in taken:
                    taken.add((monomial, factors))
                    parts.append(_effect(design, sorted(factors), alike[monomial]))
        yield np.vstack(parts)


def _margins(column: Column) -> Iterator[frozenset[str]]:
    coded = frozenset(c.factor.name for c in column.contrasts if not c.dummy)
    dummies = [c.factor.name for c in column.contrasts if c.dummy]
    for count in range(len(dummies) + 1):
        yield from map(coded.union, combinations(dummies, count))


def _effect(design: Design, factors: Sequence[str], columns: Sequence[int]) -> Floats:
    """Rows that give the interaction contrasts of some factors, among some columns."""
    count = math.prod(len(design.factors[name].levels) - 1 for name in factors)
    rows = np.zeros((count, len(design.columns)))
    for j in columns:
        weights = {c.factor.name: c.weights for c in design.columns[j].contrasts}
        if weights.keys() >= set(factors):
            steps = [w[1:] - w[0] for w in map(weights.pop, factors)]
            average = math.prod(_mean(w) for w in weights.values())
            rows[:, j] = reduce(np.kron, steps, np.array([average]))
    return rows


def _mean(weights: Floats) -> float:
    """Codes that sum to zero must not leave rounding behind, which would look inestimable."""
    mean = float(weights.mean())
    return mean if abs(mean) > 1e-12 * np.abs(weights).max() else 0.0
