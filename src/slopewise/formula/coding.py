"""Contrast codings: the numbers that stand for a factor's levels in the design."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from numbers import Real
from typing import Any, TypeAlias, get_args

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.choices import CodingName
from slopewise.core.errors import SlopewiseError, one_of, quoted
from slopewise.core.frozen import frozen
from slopewise.formula.levels import Levels

CODINGS = get_args(CodingName)
_R_NAMES = {"poly": "polynomial", "sdif": "successive", "diff": "successive", "dummy": "treatment"}
_MOST_TRENDS = 95

CodingChoice: TypeAlias = CodingName | Mapping[str, Any] | Sequence[Sequence[float]] | Floats
"""A coding's name, named columns of codes, or a matrix with one row for each level."""


@frozen(eq=False)
class Coding:
    kind: str
    matrix: Floats
    """One row for each level, and one column for each coefficient."""
    labels: tuple[str, ...]

    @cached_property
    def hypotheses(self) -> Floats:
        """The weights on the levels' means that the intercept, then each coefficient, estimates."""
        size = len(self.matrix)
        if self.kind == "treatment":
            weights = np.eye(size)
            weights[1:, 0] = -1
            return weights
        weights = np.linalg.inv(np.column_stack([np.ones(size), self.matrix]))
        return np.where(np.abs(weights) < 1e-12 * np.abs(weights).max(axis=1)[:, None], 0, weights)


def coding_named(name: str) -> str:
    """Our name for a coding that may be spelt as in R: `contr.poly` is "polynomial"."""
    short = name.lower().removeprefix("contr.")
    return _R_NAMES.get(short, short)


def make_coding(choice: CodingChoice, levels: Levels) -> Coding:
    if not isinstance(choice, str):
        return _own(choice, levels)
    kind = one_of("coding", coding_named(choice), CODINGS)
    size, names = len(levels), levels.labels
    level, column = np.arange(size)[:, None], np.arange(1, size)
    match kind:
        case "treatment":
            return Coding(kind, np.eye(size, size - 1, -1), names[1:])
        case "sum":
            return Coding(kind, np.eye(size, size - 1) - (level == size - 1), names[:-1])
        case "helmert":
            matrix = (level == column) * column - 1.0 * (level < column)
            return Coding(kind, matrix, tuple(map(str, column)))
        case "successive":
            matrix = column / size - (level < column)
            return Coding(kind, matrix, tuple(f"{b}-{a}" for a, b in pairwise(names)))
    if size > _MOST_TRENDS:
        raise SlopewiseError(
            f"Polynomial coding takes at most {_MOST_TRENDS} levels, and {quoted(levels.name)} has "
            f"{size:,}. Use poly() on its numbers instead."
        )
    trends = [".L", ".Q", ".C", *(f"^{degree}" for degree in range(4, size))]
    return Coding(kind, _trends(size), tuple(trends[: size - 1]))


def _trends(size: int) -> Floats:
    """Orthonormal polynomials over equally spaced levels, each made from the one before."""
    scores = np.arange(size) - (size - 1) / 2
    basis = np.full((1, size), size**-0.5)
    while len(basis) < size:
        trend = scores * basis[-1]
        for _ in range(2):
            trend -= basis.T @ (basis @ trend)
        basis = np.vstack([basis, trend / np.linalg.norm(trend)])
    return basis[1:].T


def level_weights(given: Any, levels: Levels) -> Floats:
    """One number for each level, from a list in level order or a mapping that omits zeros."""
    try:
        if isinstance(given, Mapping):
            weights = np.zeros(len(levels))
            for level, weight in given.items():
                weights[levels.find(level)] = weight
        else:
            weights = np.array(given, dtype=float)
    except SlopewiseError:
        raise
    except (TypeError, ValueError):
        weights = np.empty(0)
    if weights.shape != (len(levels),) or not np.isfinite(weights).all():
        raise SlopewiseError(
            f"A contrast for {quoted(levels.name)} needs one number for each of its {len(levels)} "
            f"levels, in the order {', '.join(map(quoted, levels.labels))}."
        )
    return weights


def _own(choice: Any, levels: Levels) -> Coding:
    if isinstance(choice, Mapping) and all(isinstance(code, Real) for code in choice.values()):
        choice = {"1": choice}
    elif not isinstance(choice, Mapping):
        table = np.array(choice, dtype=object)
        columns = table.T if table.ndim == 2 else [choice]
        choice = {str(number): column for number, column in enumerate(columns, 1)}
    given = np.array([np.ones(len(levels)), *(level_weights(c, levels) for c in choice.values())]).T
    if np.linalg.matrix_rank(given) < given.shape[1]:
        raise SlopewiseError(
            f"The contrasts for {quoted(levels.name)} are redundant: one is constant or follows "
            f"from the others. Give at most {len(levels) - 1} that are independent."
        )
    # As in R, contrasts orthogonal to the given ones fill the set, so the fit does not change.
    rest = np.linalg.qr(given, mode="complete").Q[:, given.shape[1] :]
    labels = [*map(str, choice), *(f"rest {number + 1}" for number in range(rest.shape[1]))]
    return Coding("own", np.column_stack([given[:, 1:], rest]), tuple(labels))
