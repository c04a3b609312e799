"""From a specification and a source to a fit."""

from __future__ import annotations

import math
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.data import Source
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.estimates import Coefficients
from slopewise.core.families import GAUSSIAN
from slopewise.core.goodness import normal_log_likelihood
from slopewise.core.moments import Moments
from slopewise.core.rows import Rows, Screen, Selection
from slopewise.core.threads import ONE_BLAS_THREAD
from slopewise.fit.blocks import Layout
from slopewise.fit.dispersion import with_dispersion
from slopewise.fit.fit import Fit, Specification
from slopewise.fit.least_squares import least_squares
from slopewise.fit.logistic import logistic_fit
from slopewise.fit.sample import Sample
from slopewise.fit.sandwich import with_robust_errors
from slopewise.fit.solve import Solution
from slopewise.fit.survey import survey
from slopewise.fit.weights import settled
from slopewise.formula.build import Plan, build_design, plan, source_for
from slopewise.formula.design import Design
from slopewise.formula.evaluate import Learned, Scope
from slopewise.formula.syntax import Expression, is_call

_TALL_ROWS, _SMALL_SOLVE = 50_000, 500


def fit_model(specification: Specification, source: Source) -> Fit:
    return fit_sample(*prepare(specification, source))


def fit_sample(specification: Specification, sample: Sample) -> Fit:
    found = survey(sample)
    if found.tally.used == found.tally.total and not sample.selection.screen.only:
        sample = replace(sample, selection=replace(sample.selection, whole=True))
    linear = specification.family.name == GAUSSIAN.name
    # Once woken for a small solve, BLAS's threads would spin through the start of the next pass.
    tall = found.tally.used > _TALL_ROWS and len(found.products.means) < _SMALL_SOLVE
    with ONE_BLAS_THREAD if tall else nullcontext():
        start = least_squares(sample, found.products, polish=linear)
    fit = linear_fit(
        specification, sample.layout.design, start.moments, start.solution, found.totals.log_weights
    )
    fit = replace(
        fit, spreads=found.spreads, sample=sample, tally=found.tally, careful=start.careful
    )
    if not linear:
        fit = logistic_fit(fit, start, found.totals)
        if fit.trials and fit.trials > fit.n:
            fit = with_dispersion(fit)
    if specification.weight_type == "sampling":
        fit = replace(fit, log_likelihood=math.nan)
    return with_robust_errors(fit) if fit.robust else fit


def prepare(
    specification: Specification, source: Source, by: str | None = None
) -> tuple[Specification, Sample]:
    """Match the specification to the source's columns, and learn the design from its rows."""
    reserved = [*specification.reserved, *([] if by is None else [by])]
    also = specification.also_complete
    groups = [name for name in reserved if name != specification.weights]
    source = source_for(specification.formula, source, groups, [*reserved, *also])
    planned = plan(specification.formula, source, reserved)
    weights = None if specification.weights is None else _weights(specification.weights, source)
    cluster = tuple(dict.fromkeys(source.variable(name).name for name in specification.cluster))
    specification = replace(specification, weights=weights, cluster=cluster)
    names = [*planned.variables, *(source.variable(name).name for name in reserved), *also]
    screen = Screen(
        tuple(dict.fromkeys(names)), weights, counted=specification.weight_type == "frequency"
    )
    binary = specification.family.name != GAUSSIAN.name
    if binary and is_call(planned.formula.outcome, "cbind"):
        screen = replace(screen, trials=partial(_trials, planned.formula.outcome, planned))
    selection = Selection(source, screen)
    specification, mean_weight = settled(specification, selection)
    design = build_design(planned, selection, specification.choices, binary)
    layout = Layout.of(design, None if screen.counted else weights, mean_weight)
    return specification, Sample(selection, layout)


def _weights(name: str, source: Source) -> str:
    variable = source.variable(name)
    if variable.kind == "text":
        raise SlopewiseError(variable.problem or f"The weights {quoted(name)} are not numbers.")
    return variable.name


def _trials(outcome: Expression, planned: Plan, rows: Rows) -> Floats:
    scope = Scope(Learned(planned.variables), rows)
    successes, failures = (np.abs(scope.numbers(node)) for node in outcome.children)
    return successes + failures


def linear_fit(
    specification: Specification,
    design: Design,
    moments: Moments,
    solution: Solution,
    log_weights: float = 0.0,
    n: float | None = None,
) -> Fit:
    """Classical inference from a least-squares solution. `n` is NaN where it is unknown."""
    n = moments.count if n is None else n
    df = n - solution.rank
    rss = 0.0 if df == 0 else solution.rss
    sigma = math.sqrt(rss / df) if df > 0 else math.nan
    coefficients = Coefficients(solution.values, sigma * solution.inverse, df, solution.null_space)
    explained = solution.effects[design.intercept :]
    log_likelihood = float(normal_log_likelihood(rss, n, log_weights))
    total = rss + float(explained @ explained)
    return Fit(
        specification, design, solution, coefficients, {}, n, rss, total, log_likelihood, moments
    )
