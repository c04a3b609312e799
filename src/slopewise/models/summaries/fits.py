"""A fit with no rows, from a full set of means and SDs, with slopes or correlations."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.data import Variable
from slopewise.core.errors import SlopewiseError
from slopewise.core.frozen import frozen
from slopewise.core.moments import Products, Spread
from slopewise.formula.build import Choices, Plan, build_design
from slopewise.formula.design import Design
from slopewise.formula.grammar.bars import GroupTerms
from slopewise.formula.grammar.parser import parse
from slopewise.formula.grammar.terms import expand
from slopewise.formula.syntax import Name
from slopewise.models.basis import Basis
from slopewise.models.criteria import normal_log_likelihood
from slopewise.models.linear.kind import LinearFit
from slopewise.models.solving.solve import solve
from slopewise.models.specification import Specification
from slopewise.models.summaries.bounds import ROUNDING, correlation_matrix
from slopewise.models.summaries.completions import Completions, completions
from slopewise.models.summaries.quantities import R_SQUARED, SIZE, Known, Quantity, Regression
from slopewise.models.summaries.worksheet import Worksheet


@frozen(eq=False)
class SummaryFit(LinearFit):
    sheet: Worksheet | None = None
    """What was really given. The fit itself may hold stand-ins for the rest."""


def fit_summaries(sheet: Worksheet) -> Completions[SummaryFit]:
    model, design = sheet.model, _design(sheet.model)
    names, n = [*model.predictors, model.outcome], sheet.known.get(SIZE, math.nan)
    matrix = np.roll(correlation_matrix(model, sheet.known), -1, axis=(0, 1))
    texts = [Name.of(name).text for name in names]

    def fit(known: Known) -> SummaryFit:
        means = np.array([known[Quantity("mean", name)] for name in names])
        sds = np.array([known[Quantity("sd", name)] for name in names])
        if sheet.missing_correlations:
            slopes = np.array([known[slope] for slope in model.each("slope")])
            found = _from_slopes(design, means, sds[-1], slopes, known.get(R_SQUARED, math.nan), n)
        else:
            found = _from_correlations(design, means, sds, matrix, n)
        if not found.df_residual and sheet.known.get(R_SQUARED, 1) < 1 - ROUNDING:
            raise SlopewiseError(f"These figures are impossible with only n = {n} rows.")
        spreads = dict(zip(texts, map(Spread, means.tolist(), sds.tolist()), strict=True))
        return replace(found, spreads=spreads, sheet=sheet)

    return completions(sheet).map(fit)


def _design(model: Regression) -> Design:
    right = " + ".join(Name.of(name).text for name in model.predictors)
    formula = parse(f"{Name.of(model.outcome).text} ~ {right}")
    terms = expand(formula, [])
    variables = {name: Variable(name, "number") for name in model.names}
    plan = Plan(
        formula,
        terms,
        {term[0].text: term[0] for term in terms.terms},
        variables,
        GroupTerms(formula),
    )
    return build_design(plan, None, Choices(), "number")


def _count(n: float) -> int:
    """Without n any count serves, since only ratios of the sums of squares are then reported."""
    return 2 if math.isnan(n) else int(n)


def _from_correlations(
    design: Design, means: Floats, sds: Floats, matrix: Floats, n: float
) -> SummaryFit:
    count = _count(n)
    moments = Products(count, count, means, matrix * np.outer(sds, sds) * (count - 1)).moments()
    solution = solve(moments.compressed(intercept=True))
    return SummaryFit.solved(Specification(design.formula), design, moments, solution, n)


def _from_slopes(
    design: Design, means: Floats, sd: float, slopes: Floats, r_squared: float, n: float
) -> SummaryFit:
    values = np.append(means[-1] - slopes @ means[:-1], slopes)
    width, nan = len(values), math.nan
    missing = np.full((width, width), nan)
    basis = Basis(values, np.ones(width, bool), np.empty((width, 0)), missing, nan, n - width)
    total = nan if math.isnan(r_squared) else float(sd**2 * (_count(n) - 1))
    rss = total * (1 - min(r_squared, 1))
    likelihood = float(normal_log_likelihood(rss, n))
    spec = Specification(design.formula)
    return SummaryFit(spec, design, basis, {}, n, rss, total, likelihood, None)
