"""Least squares for every group at once: one pass gathers each group's cross-products."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from slopewise.core.arrays import Flags, Floats, Ints
from slopewise.core.data import Variable
from slopewise.core.errors import quoted
from slopewise.core.frozen import frozen
from slopewise.core.groups import GroupKeys, GroupSums, distinct_keys
from slopewise.core.moments import Moments
from slopewise.models.groups.fitter import coded_columns, without_reference
from slopewise.models.groups.roster import Roster, SumsByGroup
from slopewise.models.passes.first_pass import require_in_range
from slopewise.models.passes.merging import merged
from slopewise.models.passes.sample import Sample
from slopewise.models.passes.slabs import Slab
from slopewise.models.robust.sandwich import FULL_LEVERAGE, LEVERAGE_POWERS
from slopewise.models.solving.least_squares import MOST_INFLATION, is_perfect
from slopewise.models.solving.solve import solve

MOST_SUMS = 100_000_000
"""The limit on groups times pairs of columns."""
_SLAB_CELLS = 1_000_000
_WORTH_A_PRODUCT = 10_000
"""With this many multiplications in a group, one BLAS call for each beats a sweep for each pair."""


@frozen
class GroupFits:
    """The last axis of every array runs over the groups, in the order of their keys."""

    keys: Ints
    n: Floats
    log_weights: Floats
    weight: Floats
    values: Floats
    """Zero for a dependent column."""
    known: Flags
    """Whether a group can estimate the coefficient, with the meaning that its name gives."""
    root: Floats
    """An upper triangular root of (X'X)⁻¹, with zeros for each dependent column."""
    effects: Floats
    """What `root` turns into `values`."""
    rank: Floats
    rss: Floats
    total: Floats
    """The sum of squares about the mean or, with no intercept, about zero."""


def fit_groups(sample: Sample, by: Variable) -> tuple[Roster, GroupFits]:
    design, group_keys = sample.layout.design, GroupKeys(by.name)
    most = max(1024, _SLAB_CELLS // (len(design.columns) + 1))
    found, tally = sample.counted_fold(
        partial(_gather, group_keys, None), SumsByGroup.merge, rows=most
    )
    found = replace(found, sums=GroupSums((found.sums.totals(),)))
    roster, (keys, sums) = Roster.of(by, found, tally), found.sums.totals()
    shift = np.zeros((len(design.columns) + 1, len(keys)))
    fits, shaky = _solved(keys, sums, shift, design.intercept)
    if design.intercept and shaky.sum() > 10:
        # Sums about zero lose digits to a large mean, so gather them again about each group's own.
        shift[1:] = sums[4 : len(shift) + 3] / sums[2]
        shift[:-1][coded_columns(design)] = (
            0  # A dummy of all ones must not pass for an absent level.
        )
        found = sample.counted_fold(
            partial(_gather, group_keys, (keys, shift)), SumsByGroup.merge, rows=most
        )[0]
        fits, shaky = _solved(keys, found.sums.totals()[1], shift, True)
    if shaky.any():
        _solve_by_qr(sample, group_keys, fits, shaky, most)
    return roster, fits


def _pair_sums(columns: list[Floats], weights: Floats | None, group: Ints, counts: Ints) -> Floats:
    """Each group's weighted cross-products, with a row for each cell of the upper triangle."""
    if weights is not None:
        roots = np.sqrt(weights)
        columns = [column * roots for column in columns]
    upper = np.triu_indices(len(columns))
    if len(group) * len(upper[0]) < _WORTH_A_PRODUCT * len(counts):
        return np.array(
            [np.bincount(group, columns[i] * columns[j]) for i, j in zip(*upper, strict=True)],
            float,
        )
    order = np.argsort(group.astype(np.min_scalar_type(len(counts))), kind="stable")
    parts = np.split(
        np.array([column.take(order) for column in columns]), counts.cumsum()[:-1], axis=1
    )
    return np.array([np.dot(part, part.T)[upper] for part in parts]).T


def _gather(group_keys: GroupKeys, shifts: tuple[Ints, Floats] | None, slab: Slab) -> SumsByGroup:
    """Each group's sums, with its own shift taken from the design's columns and the response."""
    values = slab.rows.column(group_keys.name)
    keys = group_keys.of(values)
    columns = [*slab.x, slab.response]
    if shifts is not None:
        own = np.searchsorted(shifts[0], keys)
        columns = [column - by.take(own) for column, by in zip(columns, shifts[1], strict=True)]
    low, high = slab.response.min() + slab.dense.min(), slab.response.max() + slab.dense.max()
    require_in_range(slab, [], low, high)
    room = MOST_SUMS // (len(columns) * (len(columns) + 1) // 2)
    too_many = (
        f"{quoted(group_keys.name)} has more than {room:,} groups, which is the limit for a design "
        f"of {len(columns) - 1:,} columns. Use fewer groups or fewer terms."
    )
    distinct, group = distinct_keys(keys, (room, too_many))
    weights, counts = slab.weights, np.bincount(group)
    logs = (
        0.0 * counts if weights is None else np.bincount(group, np.log(slab.for_one_case(weights)))
    )
    cases, totals = np.bincount(group, slab.copies), np.bincount(group, weights)
    table = np.vstack([cases, logs, totals, _pair_sums(columns, weights, group, counts)])
    sums = GroupSums(((distinct, table),), (room, too_many))
    return SumsByGroup.of(sums, values)


def _square(upper: Floats, width: int) -> Floats:
    table = np.empty((width, width, upper.shape[-1]))
    first, second = np.triu_indices(width)
    table[first, second] = table[second, first] = upper
    return table


def _solved(keys: Ints, sums: Floats, shift: Floats, intercept: bool) -> tuple[GroupFits, Flags]:
    """Sweep every group's table together, and say which groups that is not accurate enough for."""
    width = len(shift) - 1
    table = _square(sums[3:], width + 1)
    squares = table[range(width + 1), range(width + 1)]
    present, total = squares[:-1] > 0, squares[-1]
    root, effects = np.zeros_like(table[:-1, :-1]), np.zeros_like(squares[:-1])
    with np.errstate(all="ignore"):
        for j in range(width):
            reciprocal = np.where(present[j], 1 / table[j, j], 0)
            root[j, j] = scale = np.sqrt(reciprocal)
            root[:j, j], effects[j] = -table[:j, j] * scale, table[j, -1] * scale
            row = table[j] * reciprocal
            table -= table[:, j, None] * row
            table[j], table[:, j], table[j, j] = row, row, -reciprocal
            if intercept and not j:
                total = table[-1, -1].copy()
        values, rss = table[:-1, -1].copy(), table[-1, -1].copy()
        inflation = np.vstack(
            [squares[:-1] * np.einsum("jkg,jkg->jg", root, root), squares[-1] / rss]
        )
        shaky = ~((inflation >= 0) & (inflation <= MOST_INFLATION)).all(axis=0)
        if intercept:
            values[0] += shift[-1] - np.einsum("jg,jg->g", values, shift[:-1])
            root[0] -= np.einsum("jkg,jg->kg", root, shift[:-1])
            effects[0] += shift[-1] / root[0, 0]
    rank = present.sum(axis=0, dtype=float)
    small = sums[0] < rank
    rank[small] = np.nan
    known = present & ~small
    fits = GroupFits(
        keys, sums[0], sums[1], sums[2], values, known, root, effects, rank, rss, total
    )
    return fits, shaky & ~small


def _solve_by_qr(
    sample: Sample, group_keys: GroupKeys, fits: GroupFits, shaky: Flags, most: int
) -> None:
    """Overwrite the ill-conditioned groups' results, one group at a time."""
    design = sample.layout.design
    summarise = partial(_group_moments, group_keys, fits.keys[shaky])
    found = sample.counted_fold(summarise, merged, rows=most)[0]
    for group in np.flatnonzero(shaky):
        rows = found[int(fits.keys[group])].compressed(design.intercept)
        solution = solve(rows)
        unnamed = without_reference(design, solution.kept, solution.null_space)
        fits.values[:, group], fits.known[:, group] = solution.values, solution.kept & ~unnamed
        fits.effects[:, group], fits.rank[group] = solution.effects, solution.rank
        fits.root[:, :, group] = 0
        fits.root[:, solution.kept, group] = solution.inverse
        fits.rss[group] = 0 if is_perfect(rows, solution) else solution.rss
        fits.total[group] = fits.rss[group] + (solution.effects[design.intercept :] ** 2).sum()


def _group_moments(group_keys: GroupKeys, wanted: Ints, slab: Slab) -> dict[int, Moments]:
    keys = group_keys.of(slab.rows.column(group_keys.name))
    chosen = np.flatnonzero(np.isin(keys, wanted))
    chosen = chosen[np.argsort(keys[chosen], kind="stable")]
    matrix = np.vstack([slab.x[slab.layout.design.intercept :], slab.response])
    return {
        int(keys[rows[0]]): Moments.of(
            matrix[:, rows], None if slab.weights is None else slab.weights[rows]
        )
        for rows in np.split(chosen, np.flatnonzero(np.diff(keys[chosen])) + 1)
        if len(rows)
    }


def effect_covariances(sample: Sample, by: str, fits: GroupFits, kind: str) -> Floats:
    """The HC0 to HC3 covariance of each group's effects, which stays well conditioned."""
    summarise = partial(_meat, GroupKeys(by), fits, LEVERAGE_POWERS.get(kind, 0.0))
    meat = _square(sample.fold(summarise, GroupSums.merge).totals()[1], len(fits.values))
    meat[:, :, fits.rss == 0] = 0
    df = np.where(fits.n > fits.rank, fits.n - fits.rank, np.nan)
    return meat * ((fits.n if kind == "HC1" else df) / df)


def _meat(group_keys: GroupKeys, fits: GroupFits, power: float, slab: Slab) -> GroupSums:
    keys = group_keys.of(slab.rows.column(group_keys.name))
    group, x = np.searchsorted(fits.keys, keys), slab.x
    residual = slab.response - np.einsum("ji,ji->i", fits.values.take(group, axis=1), x)
    weights = 1.0 if slab.weights is None else slab.weights
    whitened = [
        np.einsum("ji,ji->i", fits.root[:k, k - 1].take(group, axis=1), x[:k])
        for k in range(1, len(x) + 1)
    ]
    squares = slab.for_one_case((weights * residual) ** 2)
    if power:
        leverage = slab.for_one_case(weights * np.sum(np.square(whitened), axis=0))
        squares *= np.where(leverage > FULL_LEVERAGE, np.nan, 1 - leverage) ** (-2 * power)
    distinct, within = distinct_keys(keys)
    return GroupSums(((distinct, _pair_sums(whitened, squares, within, np.bincount(within))),))
