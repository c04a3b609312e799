"""Refit every equation to each resample, from one set of cross-products that they all share."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from slopewise.analyses.bootstrap.cases import Cases, Further, Resamples, drawn, original
from slopewise.analyses.bootstrap.intervals import Request, recorded
from slopewise.analyses.bootstrap.refitting import Refits, cross_products, from_products
from slopewise.analyses.bootstrap.support import FEWEST_ROWS
from slopewise.analyses.mediation.arrows import Arrow, System
from slopewise.analyses.mediation.products import refuse_ready_made_products
from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.frozen import frozen
from slopewise.core.progress import progress
from slopewise.core.rows import Rows
from slopewise.formula.design import Factor, node_of
from slopewise.formula.evaluate import Learned, Scope
from slopewise.formula.syntax import Expression
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit
from slopewise.models.passes.fitted import FittedSlab
from slopewise.models.passes.slabs import Layout, Slab

_REPEATED = 1e-13
"""Below this eigenvalue, a direction among columns of length 1 only repeats the others."""


@frozen(eq=False)
class Mediated:
    """A system and its resamples, from which any effect follows with no further pass."""

    system: System
    plan: Request
    refits: Mapping[Arrow, Refits]
    """Along each arrow's own directions."""
    to_beta: Floats
    """What turns an effect into a beta: in the data, and then in each resample."""
    units: int
    share: float
    """As in `Cases`."""


def resampled(system: System, plan: Request) -> Mediated:
    for arrow in system.arrows:
        refuse_ready_made_products(arrow)
    cases, maps = _shared(system)
    _require_every_level(system, cases.share)
    blind: dict[Arrow, dict[int, Floats]] = {arrow: {} for arrow in system.arrows}
    done = 0

    def measure(batch: Resamples) -> Floats:
        nonlocal done
        parts, values = _refitted(system, maps, batch)
        for arrow, part in zip(system.arrows, parts, strict=True):
            blind[arrow] |= {done + draw: null for draw, null in part.blind.items()}
        done += len(batch)
        return values

    with progress("Resampling", plan.draws) as advance:
        values = recorded(measure, drawn(cases, plan.draws, plan.seed), advance)
    # A share of the rows has estimates of its own, and varies more than all of them would.
    values -= _refitted(system, maps, original(cases))[1]
    values *= math.sqrt(cases.share)
    ends = np.cumsum([arrow.directions.shape[1] for arrow in system.arrows])
    *steps, (drift,) = np.split(values, ends)
    refits = {
        arrow: Refits(own.T, np.empty(0), blind[arrow])
        for arrow, own in zip(system.arrows, steps, strict=True)
    }
    to_beta = (system.first.sd or 1) / system.sd(system.last) * np.exp(np.append(0, drift))
    return Mediated(system, plan, refits, to_beta, cases.units, cases.share)


def _require_every_level(system: System, share: float) -> None:
    """A share of large data must hold enough rows of each level that an effect rests on."""
    predictors = (p for a in system.arrows for p in (a.predictor, *a.moderators.values()))
    for factor in (p for p in predictors if isinstance(p, Factor) and share < 1):
        count, label = min(zip(factor.levels.counts, factor.levels.labels, strict=True))
        if count * share < FEWEST_ROWS:
            raise SlopewiseError(
                f"Only a share of data this large is resampled, and it would hold too few rows "
                f"where {quoted(factor.name)} is {quoted(label)}. Merge that level with another, "
                "or use fewer rows of the common ones."
            )


def _shared(system: System) -> tuple[Cases, list[Floats]]:
    """The fewest columns that span every equation's, and how to make each set from them.

    The sets are each equation's whitened columns and residuals, and last those for the SDs.
    """
    fits, first = system.fits, system.first
    scaled = [(fits[-1], system.nodes[-1])]
    scaled += [(first.fit, node_of(first.predictor))] if first.sd else []
    assert fits[-1].moments is not None
    root = math.sqrt(fits[-1].moments.weight)
    makers = [
        *(partial(_of_equation, f.rows("mediation").layout, f.viewer, _length(f)) for f in fits),
        partial(_constant, 1 / root),
        *(
            partial(_deviations, fit.design.learned, node, own.mean, own.sd * root)
            for fit, node in scaled
            for own in [fit.spreads[node.text]]
        ),
    ]
    widths = [*(fit.basis.rank + 1 for fit in fits), len(scaled) + 1]
    clustered = bool(fits[-1].specification.cluster)
    further = Further(sum(widths), partial(_made, makers))
    cases = Cases.of(Scaled(fits[-1]), clustered, further=further)
    products = cross_products(original(replace(cases, whitened=cases.bases)))[0]
    sizes, directions = np.linalg.eigh(products)
    kept = directions[:, sizes > _REPEATED * cases.share]
    shared = replace(cases, whitened=kept.T @ cases.bases, bases=np.empty((0, len(cases.y))))
    return shared, np.split(kept, np.cumsum(widths)[:-1])


def _length(fit: Fit) -> float:
    """Of the residuals, so that they are of a size with the whitened columns."""
    return math.sqrt(fit.deviance)


def _made(makers: Sequence[Callable[[Rows], Floats]], rows: Rows) -> list[Floats]:
    return [make(rows) for make in makers]


def _of_equation(
    layout: Layout, viewer: Callable[[Slab], FittedSlab], length: float, rows: Rows
) -> Floats:
    fitted = viewer(layout.slab(rows))
    return np.vstack([fitted.whitened, fitted.residual / (length or math.inf)])


def _constant(value: float, rows: Rows) -> Floats:
    return np.full(rows.size, value)


def _deviations(learned: Learned, node: Expression, mean: float, size: float, rows: Rows) -> Floats:
    return (Scope(learned, rows).numbers(node) - mean) / size


def _refitted(
    system: System, maps: Sequence[Floats], batch: Resamples
) -> tuple[list[Refits], Floats]:
    """Each arrow's refits, and the rows to record: their steps, then the log of the SDs' ratio."""
    shared = cross_products(batch)
    flat = shared.reshape(-1, shared.shape[2]).T
    # With the resamples last, a change of basis is a few long products and not one for each.
    *sums, spreads = (
        np.matmul(own, (own @ flat).reshape(len(own), len(batch), -1).mT) for own in maps
    )
    refits = [from_products(each.transpose(2, 0, 1)) for each in sums]
    parts = [refits[arrow.target - 1].along(arrow.directions) for arrow in system.arrows]
    steps = [p.steps.T * _length(a.fit) for a, p in zip(system.arrows, parts, strict=True)]
    return parts, np.vstack([*steps, _log_ratio(spreads, batch)])


def _log_ratio(sums: Floats, batch: Resamples) -> Floats:
    """Of the cause's SD, if it is scaled, to the outcome's."""
    weight, cases = sums[0, 0], batch.cases
    squares = np.array([sums[j, j] for j in range(1, len(sums))])
    variances = (squares - sums[0, 1:] ** 2 / weight) / weight
    outcome, *cause = np.log(np.where(variances > 1e-12, variances, np.nan)) / 2
    if cause or cases.cluster is None:
        return np.asarray(sum(cause) - outcome)
    # Clusters make resamples differ in size, and with one SD the divisor n - 1 does not cancel.
    sizes = batch.sizes()
    return np.asarray(-outcome - np.log(sizes / np.maximum(sizes - 1, 1)) / 2)
