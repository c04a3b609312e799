"""A column left out of the model, which shows that its rows are not independent."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from operator import add

import numpy as np

from slopewise.analyses.coefficients.topics import Caution, Topic
from slopewise.analyses.coefficients.traps import names_a_case
from slopewise.core.arrays import Floats
from slopewise.core.data import Chunk, Coded
from slopewise.core.errors import SlopewiseError
from slopewise.core.rows import Rows, Screen, is_missing
from slopewise.core.tails import f_p_value
from slopewise.formula.grammar.bars import with_terms
from slopewise.formula.syntax import Name
from slopewise.models.fit import Fit
from slopewise.models.passes.fitted import FittedSlab
from slopewise.models.passes.slabs import Layout, Slab
from slopewise.sources.steps.lengthening import Lengthening
from slopewise.sources.steps.prepared import steps_of

_MOST_CELLS = 500_000
"""In larger data, only columns that are named as identifiers are worth reading."""
_FEWEST_GROUPS, _FEWEST_SCATTERED, _LEAST_CORRELATION = 5, 10, 0.1
_SAME_ROW = ""
"""Stands for the user's row, where `longer` made several of it. A column that agrees wins."""


def repeats(fit: Fit) -> list[Caution]:
    """The column within whose groups the residuals are most alike, if they clearly are."""
    if fit.design.groupings:
        return []
    if fit.sample is None or fit.clusters or fit.counted or fit.perfect or fit.df_residual < 5:
        return []
    source, screen = fit.sample.selection.source, fit.sample.selection.screen
    small = fit.size * len(source.names) <= _MOST_CELLS
    names = []
    for name in source.names:
        # A column that cannot be read is no concern of a model that does not use it.
        with suppress(SlopewiseError):
            wanted = name not in screen.names and (small or names_a_case(name))
            names += [name] if wanted and source.variable(name).name == name else []
    names += [_SAME_ROW] * bool(steps_of(source, Lengthening))
    if not names:
        return []
    visit = partial(_sums, screen, fit.sample.layout, fit.viewer, names)
    sums = source.fold([*screen.names, *filter(None, names)], visit, add)
    found = [
        (*size, name)
        for name, own in zip(names, sums.tolist(), strict=True)
        if (size := _alike(name, *own))
    ]
    if not found:
        return []
    *_, correlation, name = max(found)
    mixed = with_terms(fit.design.formula, f"+ (1 | {Name.of(name or 'case').text})")
    formulas = [" ".join(mixed.split())] * ("random terms" in fit.offers and not fit.robust)
    topic: Topic = "repeated" if name else "lengthened"
    return [Caution(topic, [name], {"correlation": correlation}, formulas=formulas)]


def _alike(
    name: str,
    rows: float,
    groups: float,
    runs: float,
    numeric: float,
    between: float,
    within: float,
) -> tuple[bool, float] | None:
    """Whether the column is named as an identifier, and the intraclass correlation."""
    named = name == _SAME_ROW or names_a_case(name)
    together = runs == groups
    fewest = _FEWEST_GROUPS if named or together else _FEWEST_SCATTERED
    # Equal values of a measurement are scattered. Those of an identifier stand together.
    if (
        groups < fewest
        or rows < 1.5 * groups
        or not within > 0
        or (numeric and not (together or named))
    ):
        return None
    ratio = between / (groups - 1) / (within / (rows - groups))
    correlation = (ratio - 1) / (ratio - 1 + rows / groups)
    clear = f_p_value(ratio, groups - 1, rows - groups) < (0.01 if named else 0.001)
    return (named, round(correlation, 9)) if clear and correlation >= _LEAST_CORRELATION else None


def _sums(
    screen: Screen,
    layout: Layout,
    viewer: Callable[[Slab], FittedSlab],
    names: Sequence[str],
    chunk: Chunk,
) -> Floats:
    """For each column, a one-way analysis of the residuals. A group counts once in each piece."""
    sums = np.zeros((len(names), 6))
    for rows in Rows.of(chunk, screen(chunk)[0]):
        residuals = viewer(layout.slab(rows)).pearson
        # Two wild rows that happen to share a value are no sign of clustering.
        residuals = np.clip(residuals, *np.quantile(residuals, [0.025, 0.975]))
        for name, own in zip(names, sums, strict=True):
            column = rows.column(name) if name else rows.chunk.origins(rows.positions) + 0.0
            known, coded = ~is_missing(column), isinstance(column, Coded)
            keys, values = (
                (column.codes if isinstance(column, Coded) else column)[known],
                residuals[known],
            )
            if not len(keys) or (not coded and (keys != np.rint(keys)).any()):
                continue
            groups = np.unique(keys, return_inverse=True)[1]
            counts, values = np.bincount(groups), values - values.mean()
            between = (np.bincount(groups, values) ** 2 / counts).sum()
            runs = 1 + np.count_nonzero(np.diff(keys))
            own += np.array(
                [len(keys), len(counts), runs, not coded, between, values @ values - between]
            )
    return sums
