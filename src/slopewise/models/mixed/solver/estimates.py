"""What the solver hands back: plain values, in the data's own units."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.estimates import row_norms
from slopewise.core.frozen import frozen
from slopewise.models.basis import Basis
from slopewise.models.mixed.solver.axes import RandomAxes
from slopewise.models.mixed.solver.chart import ZERO, principal
from slopewise.models.mixed.solver.descent import Bottom
from slopewise.models.mixed.solver.design import MixedDesign
from slopewise.models.mixed.solver.height import Height

_FLAT = 1e-4


@frozen(eq=False)
class TermEstimates:
    root: Floats
    """Of the covariance, with a column for each direction in which the groups differ."""
    modes: Floats
    """The conditional modes, with a row for each column of the term and a column for each group."""
    sds: Floats
    """Their conditional standard deviations, given the coefficients."""
    variance: float
    """What the term adds to the variance of a row, on (weighted) average, as Johnson defines it."""

    @property
    def covariance(self) -> Floats:
        return self.root @ self.root.T

    @property
    def singular(self) -> bool:
        """Whether a variance is zero, or some effects determine another."""
        return len(self.root.T) < len(self.root)


@frozen(eq=False)
class MixedEstimates:
    basis: Basis
    terms: tuple[TermEstimates, ...]
    sigma: float
    """For a row of weight 1. It is 1 where the distribution has no scale."""
    log_likelihood: float
    fixed_variance: float
    """Of X · b over the rows, on n - 1."""
    residual_variance: float
    """Sigma² over the mean weight."""
    identified: bool
    """False if other variances fit as well: two terms do one job, or sigma is best at zero."""
    evaluations: int

    @property
    def singular(self) -> bool:
        return any(term.singular for term in self.terms)

    @property
    def relative_roots(self) -> list[Floats]:
        return [term.root / self.sigma for term in self.terms]


def estimates_at(
    design: MixedDesign, axes: RandomAxes, bottom: Bottom, basis: Basis
) -> MixedEstimates:
    height, n = bottom.height, design.cases
    varying = float(row_norms(design.fixed.compressed[1:, :-1] @ basis.values))
    distinct = all(len(term.back) == len(term.forth) for term in axes.terms)
    return MixedEstimates(
        basis,
        tuple(_terms(axes, height, design.weight)),
        height.sigma,
        -height.deviance / 2,
        varying**2 / design.weight * n / (n - 1),
        height.sigma**2 * n / design.weight,
        distinct and inverse_root(bottom).shape[1] == len(bottom.hessian),
        bottom.evaluations,
    )


def inverse_root(bottom: Bottom) -> Floats:
    """A root of the inverse Hessian, without the directions in which the deviance is flat."""
    hessian = bottom.hessian
    scales = np.sqrt(np.maximum(hessian.diagonal(), 1))
    curvatures, directions = np.linalg.eigh(hessian / np.outer(scales, scales))
    curved = curvatures > max(_FLAT, 3 * math.sqrt(min(bottom.height.noise, _FLAT)))
    root: Floats = directions[:, curved] / np.sqrt(curvatures[curved]) / scales[:, None]
    return root


def _terms(axes: RandomAxes, height: Height, weight: float) -> Iterator[TermEstimates]:
    pattern, (directions, lengths) = axes.pattern, principal(axes, height.root)
    modes, unit = pattern.split(height.modes), height.sigma * axes.unit
    for term, block in zip(axes.terms, axes.blocks, strict=True):
        own = (directions * lengths)[block, block][:, lengths[block] >= ZERO]
        root = unit * term.back @ own
        # The term's effects are `link` times its factor's spherical ones, and something apart.
        link = root @ (height.pull[pattern.blocks[term.factor], block] @ own).T
        variances = np.einsum("ai,aj,ijg->ag", link, link, height.system.variances[term.factor])
        apart = np.maximum(row_norms(root) ** 2 - row_norms(link) ** 2, 0)
        variance = (unit * math.hypot(*own.flat)) ** 2 * pattern.sizes[term.factor] / weight
        sds = np.sqrt(variances + apart[:, None])
        yield TermEstimates(root, link @ modes[term.factor], sds, variance)
