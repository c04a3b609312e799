"""The correlations of some columns, each from the rows that have both of its pair."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.data import Chunk, Source, Variable
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.estimates import Estimates
from slopewise.core.frozen import frozen
from slopewise.core.rows import as_floats
from slopewise.core.tails import critical_t, t_p_values

MOST_COLUMNS = 500


@frozen
class _Pairwise:
    """Matrices whose entry (i, j) is about column i, in the rows that have column j too."""

    n: Floats
    means: Floats
    squares: Floats
    products: Floats

    @classmethod
    def of(cls, names: Sequence[str], chunk: Chunk) -> _Pairwise:
        values = np.array([as_floats(chunk.columns[name]) for name in names])
        for column, row in np.argwhere(np.isinf(values))[:1].tolist():
            raise SlopewiseError(
                f"{quoted(names[column])} is infinite in {chunk.place(row)}. Correct that value or "
                "mark it as missing."
            )
        absent = np.isnan(values)
        present = (~absent).astype(float)
        values[absent] = 0
        shift = values.sum(axis=1) / np.maximum(present.sum(axis=1), 1)
        values -= shift[:, None]
        values[absent] = 0
        n, sums, raw = present @ present.T, values @ present.T, values**2 @ present.T
        means = sums / np.maximum(n, 1)
        squares = raw - sums * means
        squares[squares < 1e-13 * raw] = 0  # All that rounding left of a constant.
        return cls(n, means + shift[:, None], squares, values @ values.T - sums * means.T)

    def merge(self, later: _Pairwise) -> _Pairwise:
        n, gap = self.n + later.n, later.means - self.means
        share = later.n / np.maximum(n, 1)
        return _Pairwise(
            n,
            self.means + share * gap,
            self.squares + later.squares + self.n * share * gap**2,
            self.products + later.products + self.n * share * gap * gap.T,
        )


@frozen
class Correlated:
    variables: Sequence[Variable]
    means: Floats
    sds: Floats
    """Like the means, from all of a column's values."""
    pairs: Sequence[tuple[int, int]]
    counts: Sequence[int]
    estimates: Estimates


def holds_numbers(variable: Variable) -> bool:
    return variable.kind != "text" and not variable.problem


def correlate(source: Source, names: Sequence[str], level: float) -> Correlated:
    quantile = critical_t(level, np.inf)
    if not 2 <= len(names) <= MOST_COLUMNS:
        raise SlopewiseError(
            f"Correlations need from 2 to {MOST_COLUMNS} columns of numbers, and not "
            f"{len(names):,}. Name the columns."
        )
    source.expect(names)
    variables = [source.variable(name) for name in names]
    for variable in (each for each in variables if not holds_numbers(each)):
        raise SlopewiseError(
            variable.problem
            or f"{quoted(variable.name)} holds categories, so it has no correlations. Give them "
            "numbers first, with recode() (--recode), or leave it out."
        )
    sums = source.fold(names, partial(_Pairwise.of, names), _Pairwise.merge)
    first, second = np.triu_indices(len(names), 1)
    with np.errstate(all="ignore"):
        sds = np.sqrt(sums.squares / np.where(sums.n > 1, sums.n - 1, np.nan))
        size = np.abs(sums.means.diagonal()) + sds.diagonal()
        sds[sds < 1e-14 * size[:, None]] = 0
        lengths = np.sqrt(np.where(sds > 0, sums.squares, np.nan))
        r = np.clip(sums.products / (lengths * lengths.T), -1, 1)[first, second]
        n = sums.n[first, second]
        df = np.where(n > 2, n - 2, np.nan)
        r[n < 3] = np.nan
        error = np.sqrt((1 - r * r) / df)
        margin = quantile / np.sqrt(np.where(n > 3, n - 3, np.nan))
        low, high = (np.tanh(np.arctanh(r) + sign * margin) for sign in (-1, 1))
        found = Estimates(r, error, r / error, t_p_values(r / error, df), low, high, df, level)
    means = np.where(sums.n.diagonal() > 0, sums.means.diagonal(), np.nan)
    pairs = list(zip(first.tolist(), second.tolist(), strict=True))
    found = replace(found, interval="fisher")
    return Correlated(variables, means, sds.diagonal(), pairs, n.astype(int).tolist(), found)
