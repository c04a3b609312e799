"""Fit a whole batch of resamples at once: their counts times the rows' pair products, solved.

The work is done in whitened columns, where the full sample's X'WX is the identity. Each resample
is then well conditioned unless it has lost something, and its solution is a step from the model's.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from slopewise.analyses.bootstrap.cases import Cases, Resamples
from slopewise.core.arrays import Flags, Floats
from slopewise.core.estimates import row_norms
from slopewise.core.frozen import frozen
from slopewise.core.moments import upper_root, weighted_products
from slopewise.models.categories.contract import Categories
from slopewise.models.distribution import Distribution

_WIDEST_SWEPT = 8
_NO_INFORMATION = 1e-9
"""An eigenvalue, as a share of the full sample's."""
_MOST_STEPS, _SMALLEST_STEP = 200, 1e-5
_MOST_CHEAP_STEPS, _MOST_LEVERAGE = 12, 0.02
"""Cheap steps cannot see that a resample has no rows for some direction. It would have to miss 50
given rows, at a chance of e⁻⁵⁰. A separated one fails to converge, and gets Newton's steps."""


@frozen
class Refits:
    steps: Floats
    """One row for each resample. NaN marks a fit that did not converge."""
    loss: Floats
    """The residual sum of squares, or minus the log-likelihood."""
    blind: dict[int, Floats]
    """For each degenerate resample, the directions in which it has no information."""

    def undetermined(self, rows: Floats) -> Flags:
        """Which combinations of the steps each resample leaves open, one resample to a column."""
        lost, floor = np.zeros((len(rows), len(self.steps)), bool), 1e-5 * row_norms(rows)
        for draw, directions in self.blind.items():
            lost[:, draw] = row_norms(rows @ directions) > floor
        return lost

    def along(self, directions: Floats) -> Refits:
        """All that is needed of some orthonormal directions, given one to a column."""
        seen = {draw: directions.T @ null for draw, null in self.blind.items()}
        blind = {d: upper_root(null.T).T for d, null in seen.items() if np.abs(null).max() > 1e-7}
        return Refits(self.steps @ directions, self.loss, blind)


def _pseudo_inverses(matrices: Floats) -> tuple[Floats, list[Floats], Floats]:
    """With the null space of each, and the logarithm of the product of its other eigenvalues."""
    values, vectors = np.linalg.eigh(matrices)
    null = values < _NO_INFORMATION
    values[null] = 1
    inverses = (vectors * (~null / values)[:, None]) @ vectors.mT
    return inverses, [v[:, n] for v, n in zip(vectors, null, strict=True)], np.log(values).sum(1)


def _swept(matrices: Floats, right: Floats) -> Floats:
    """Solve tiny systems side by side, where a LAPACK call for each would be mostly overhead.

    Cross-products need no pivoting.
    """
    width = right.shape[1]
    rows = np.concatenate([matrices, right], axis=2).transpose(1, 2, 0).copy()
    with np.errstate(all="ignore"):
        for j in range(width):
            pivot = rows[j, j + 1 :] / rows[j, j]
            rows[:, j + 1 :] -= rows[:, j, None] * pivot
            rows[j, j + 1 :] = pivot
    return rows[:, width:].transpose(2, 0, 1)


def _solved(matrices: Floats, right: Floats) -> tuple[Floats, dict[int, Floats]]:
    width = right.shape[1]
    # A singular matrix blows up an arbitrary second right-hand side, which finds it for free.
    probe = np.broadcast_to(np.cos(np.arange(width) ** 1.5), right.shape)
    solve = _swept if width <= _WIDEST_SWEPT else np.linalg.solve
    both = solve(matrices + 1e-13 * np.eye(width), np.stack([right, probe], axis=2))
    steps, suspects = both[..., 0], np.flatnonzero(~(row_norms(both[..., 1]) < 1e4))
    if not len(suspects):
        return steps, {}
    inverses, nulls, _ = _pseudo_inverses(matrices[suspects])
    steps[suspects] = np.vecdot(inverses, right[suspects, None])
    return steps, {int(i): null for i, null in zip(suspects, nulls, strict=True) if null.size}


def least_squares(batch: Resamples) -> Refits:
    cases = batch.cases
    if batch.wild:
        # The columns never change, so their cross-products stay a multiple of the identity.
        def part(rows: slice, weights: Floats) -> Floats:
            residual = batch.residual(rows)
            scores = weights * residual
            return np.column_stack(
                [scores @ cases.whitened[:, rows].T, np.vecdot(scores, residual)]
            )

        sums = batch.total(part)
        steps = sums[:, :-1] / cases.share
        return Refits(steps, sums[:, -1] - np.vecdot(steps, sums[:, :-1]), {})
    return from_products(
        batch.total(
            lambda rows, w: weighted_products(
                np.vstack([cases.whitened[:, rows], cases.residual[rows]]), w
            )
        )
    )


def cross_products(batch: Resamples) -> Floats:
    """Of the whitened columns, in each resample."""
    return batch.total(
        lambda rows, weights: weighted_products(batch.cases.whitened[:, rows], weights)
    )


def from_products(sums: Floats) -> Refits:
    """Least squares from each resample's cross-products of whitened columns, then residuals."""
    steps, blind = _solved(sums[:, :-1, :-1], sums[:, :-1, -1])
    return Refits(steps, sums[:, -1, -1] - np.vecdot(steps, sums[:, :-1, -1]), blind)


def reweighted(
    own: Distribution, batch: Resamples, columns: Floats, eta: Floats, firth: bool = False
) -> Refits:
    def next_move(some: Resamples, steps: Floats) -> _Move:
        state = _State(own, some, columns, eta, steps)
        if firth:
            return state.loss, *state.penalised()
        return state.loss, *_solved(state.information, state.score), 0.0

    def cheap_move(inverse: Floats, some: Resamples, steps: Floats) -> _Move:
        state = _State(own, some, columns, eta, steps, curved=False)
        return state.loss, state.score @ inverse, {}, 0.0

    if firth or (inverse := _shared_inverse(own, batch.cases, columns, eta)) is None:
        return _newton(batch, len(columns), next_move)
    found = _newton(batch, len(columns), partial(cheap_move, inverse), _MOST_CHEAP_STEPS)
    if not len(left := np.flatnonzero(np.isnan(found.loss))):
        return found
    rest = _newton(batch.among(left), len(columns), next_move)
    found.steps[left], found.loss[left] = rest.steps, rest.loss
    return replace(found, blind={int(left[i]): null for i, null in rest.blind.items()})


def _shared_inverse(own: Distribution, cases: Cases, columns: Floats, eta: Floats) -> Floats | None:
    """The sample's inverse curvature, if many rows bear each direction."""
    if cases.cluster is not None or cases.units * _MOST_LEVERAGE < len(columns):
        return None
    weights = own.parts(cases.y, eta)[2] * (1 if cases.weights is None else cases.weights)
    (inverse,), (null,), _ = _pseudo_inverses(weighted_products(columns, weights[None]))
    leverage = np.einsum("ji,ji->i", inverse @ columns, columns) * weights
    return inverse if not null.size and leverage.max() < _MOST_LEVERAGE else None


def of_categories(own: Categories, batch: Resamples, start: Floats, free: Floats) -> Refits:
    """Steps are along the columns of `free`."""
    cases, balanced = batch.cases, own.balancing @ free
    assert cases.x is not None
    x, offset = cases.x, np.zeros(len(cases.y)) if cases.offset is None else cases.offset

    def next_move(some: Resamples, steps: Floats) -> _Move:
        values = start + steps @ free.T

        def part(rows: slice, weights: Floats) -> tuple[Floats, Floats, Floats]:
            return own.derivatives(values, x[:, rows], cases.y[rows], weights, offset[rows])

        with np.errstate(all="ignore"):
            loss, score, information = some.total(part)
            return (
                loss,
                *_solved(balanced.T @ information @ balanced, np.nan_to_num(score @ balanced)),
                0.0,
            )

    return _newton(batch, free.shape[1], next_move)


_Move = tuple[Floats, Floats, dict[int, Floats], Floats | float]
"""Each resample's loss, its next move, the directions in which it is blind, and its penalty."""


def _newton(
    batch: Resamples,
    width: int,
    next_move: Callable[[Resamples, Floats], _Move],
    most: int = _MOST_STEPS,
) -> Refits:
    """Separation drains the information from some direction, which is then a blind one."""
    steps, moves = np.zeros((2, len(batch), width))
    losses, best = np.full((2, len(batch)), np.inf)
    blind: dict[int, Floats] = {}
    active = np.arange(len(batch))
    for _ in range(most):
        loss, move, nulls, penalty = next_move(batch.among(active), steps[active])
        objective = loss + penalty
        better = (objective <= best[active] + 1e-10 * np.abs(objective)) & np.isfinite(loss)
        back, on = active[~better], active[better]
        moves[back] /= 2
        steps[back] -= moves[back]
        moves[on], best[on], losses[on] = move[better], objective[better], loss[better]
        steps[on] += moves[on]
        done = better & (row_norms(move) < _SMALLEST_STEP)
        blind |= {int(active[i]): null for i, null in nulls.items() if done[i]}
        if not len(active := active[~done]):
            break
    steps[active] = losses[active] = np.nan
    return Refits(steps, losses, blind)


class _State:
    """The loss of each resample at its own step, with its first two derivatives."""

    def __init__(
        self,
        own: Distribution,
        batch: Resamples,
        columns: Floats,
        eta: Floats,
        steps: Floats,
        curved: bool = True,
    ) -> None:
        self.own = own
        self.batch, self.columns, self.eta, self.steps = batch, columns, eta, steps
        self.loss, self.score, self.information = batch.total(partial(self._part, curved))

    def _part(self, curved: bool, rows: slice, weights: Floats) -> tuple[Floats, Floats, Floats]:
        columns = self.columns[:, rows]
        loss, residual, variance = self.own.parts(self.batch.cases.y[rows], self._eta(rows))
        information = weighted_products(columns, weights * variance) if curved else np.empty(0)
        return np.vecdot(weights, loss), (weights * residual) @ columns.T, information

    def _eta(self, rows: slice) -> Floats:
        if not self.steps.any():
            return self.eta[rows]
        return self.eta[rows] + self.steps @ self.columns[:, rows]

    def penalised(self) -> tuple[Floats, dict[int, Floats], Floats]:
        """The next move under Firth's penalty, the blind directions, and the penalty."""
        inverses, nulls, log_determinants = _pseudo_inverses(self.information)

        def pull(rows: slice, weights: Floats) -> Floats:
            columns, mean = self.columns[:, rows], self.own.link.mean(self._eta(rows))
            reach = np.array([np.einsum("ji,ji->i", each @ columns, columns) for each in inverses])
            pulls: Floats = (
                weights * self.own.variance(mean) * reach * self.own.skew(mean) / 2
            ) @ columns.T
            return pulls

        move = np.vecdot(inverses, (self.score + self.batch.total(pull))[:, None])
        return move, {i: null for i, null in enumerate(nulls) if null.size}, -log_determinants / 2
