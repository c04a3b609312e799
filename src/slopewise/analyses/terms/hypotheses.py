"""Tests of linear hypotheses about the coefficients, one by one and together."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from slopewise.analyses.coefficients.beta_intervals import beta_covariance, beta_df
from slopewise.analyses.terms.hypothesis_syntax import Hypothesis, parse_hypotheses
from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError, listed, quoted
from slopewise.core.estimates import Estimates, JointTest, row_norms
from slopewise.core.frozen import frozen
from slopewise.inference.units import Scaled
from slopewise.models.basis import Basis


@frozen
class Tested:
    scaled: Scaled
    hypotheses: Sequence[Hypothesis]
    estimates: Estimates
    """Of each left side less its right side."""
    joint: JointTest
    contradictory: bool
    """Whether no coefficients could make all the hypotheses true."""


def hypothesis_tests(scaled: Scaled, texts: Sequence[object], level: float = 0.95) -> Tested:
    hypotheses = [found for text in texts for found in parse_hypotheses(text, scaled.fit.design)]
    if not hypotheses:
        raise SlopewiseError("Give at least one hypothesis, such as 'a = b'.")
    weights = np.array([hypothesis.weights for hypothesis in hypotheses])
    rows, plus, own = weights[:, :-1], weights[:, -1], scaled.basis
    for position in np.flatnonzero(~own.estimable(rows)):
        raise _inestimable(scaled, hypotheses[position])
    if rows[:, : scaled.fit.first_listed].any():
        raise SlopewiseError("This model has no one intercept to test.")
    count = len(rows)
    root = own.spread(rows) if scaled.interval == "classical" else _beta_root(scaled, rows)
    values, kept, none = rows @ own.values + plus, np.ones(count, bool), np.empty((count, 0))
    sides = Basis(values, kept, none, root, 1.0, own.df_residual)
    if scaled.fit.mixed:
        sides = replace(
            own, values=values, kept=kept, null_space=none, whitening=rows @ own.whitening
        )
        sides = sides if scaled.interval == "classical" else _with_errors(scaled, sides, root)
    estimates = sides.wald(np.eye(count), level).keyed({"hypothesis": [h.text for h in hypotheses]})
    with np.errstate(over="ignore"):
        joint, df = sides.joint(np.eye(count)), _rank(rows)
    contradictory = _rank(weights) > df
    if contradictory or joint.df != df or own.rests_on_mending(rows):
        joint = JointTest(math.nan, df, own.df_residual)
    return Tested(scaled, hypotheses, estimates, joint, contradictory)


def joint_of(scaled: Scaled, each: Sequence[Tested]) -> JointTest:
    """The test that the hypotheses hold in every equation. Betas' own errors allow none."""
    first = each[0]
    if len(each) == 1:
        return first.joint
    if scaled.interval != "classical" or math.isnan(first.joint.statistic):
        return JointTest(math.nan, first.joint.df * len(each), first.joint.df_residual)
    weights = np.array([hypothesis.weights for hypothesis in first.hypotheses])
    rows = weights[:, :-1]
    return scaled.fit.joint(rows @ scaled.matrix, weights[:, -1] + rows @ scaled.shift)


def _with_errors(scaled: Scaled, sides: Basis, root: Floats) -> Basis:
    """The betas' own covariance, on the fewest df that any of the rows has."""
    df = float(np.min(beta_df(scaled, sides.df())))
    return Basis(sides.values, sides.kept, sides.null_space, root, 1.0, df, lists_df=sides.lists_df)


def _beta_root(scaled: Scaled, rows: Floats) -> Floats:
    """A root of the covariance of combinations of betas, with NaN in any row that has none."""
    covariance = beta_covariance(scaled, rows)
    errors = np.sqrt(covariance.diagonal())
    sizes = np.where(errors > 0, errors, 1)
    variances, axes = np.linalg.eigh(np.nan_to_num(covariance) / np.outer(sizes, sizes))
    # A redundant hypothesis leaves only rounding, which must not pass for information.
    root: Floats = errors[:, None] * axes * np.sqrt(np.where(variances > 1e-12, variances, 0))
    return root


def _rank(rows: Floats) -> int:
    used = rows[:, rows.any(axis=0)]
    used = used / np.abs(used).max(axis=0)
    return int(np.linalg.matrix_rank(used / row_norms(used)[:, None], tol=1e-10))


def _inestimable(scaled: Scaled, hypothesis: Hypothesis) -> SlopewiseError:
    null_space, names = scaled.fit.basis.null_space, scaled.fit.design.names
    leaking = hypothesis.weights[:-1] @ scaled.basis.null_space != 0
    involved = [names[j] for j in np.flatnonzero(null_space[:, leaking].any(axis=1))]
    cause = "cannot be told apart" if len(involved) > 1 else "has no rows to be estimated from"
    return SlopewiseError(
        f"{quoted(hypothesis.text)} cannot be tested, because {listed(involved)} {cause}. Leave "
        "out the redundant term, or merge the levels of an empty cell."
    )
