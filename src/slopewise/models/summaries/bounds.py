"""What no data could give, although no identity is broken."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.errors import listed, quoted
from slopewise.models.summaries.quantities import R_SQUARED, Known, Quantity, Regression, described

ROUNDING = 1e-10


def correlation_matrix(model: Regression, known: Known) -> Floats:
    """With the outcome first, and NaN for what is unknown."""
    matrix = np.eye(len(model.names))
    upper = np.triu_indices_from(matrix, 1)
    matrix[upper] = matrix.T[upper] = [known.get(r, math.nan) for r in model.each("correlation")]
    return matrix


def faults(model: Regression, known: Known) -> Iterator[str]:
    """Each as the end of "These figures are impossible: ...". What is unknown breaks no bound."""

    def value(quantity: Quantity) -> float:
        return known.get(quantity, math.nan)

    betas = model.each("beta")
    for slope, beta in zip(model.each("slope"), betas, strict=True):
        if abs(np.sign(value(slope)) - np.sign(value(beta))) > 0:
            yield (
                f"{quoted(beta.name)} has a slope of {value(slope):.4g} and a beta of "
                f"{value(beta):.4g}, but the two always share their sign."
            )
    for sd in model.each("sd"):
        if value(sd) <= 0:
            yield f"they make {described([sd])} {value(sd):.4g}. Check the signs."
    # The fitted z-scores have an SD of at most 1, and at least what the others cannot cancel.
    largest = max(betas, key=lambda beta: abs(known.get(beta, 0)))
    least = 2 * abs(value(largest)) - sum(abs(value(beta)) for beta in betas)
    if least > 1 + ROUNDING:
        why = (
            "With one predictor beta is the correlation, which cannot pass ±1."
            if len(betas) == 1
            else "No beta can exceed the sizes of all the others together by more than 1."
        )
        yield (
            f"they give {quoted(largest.name)} a beta of {value(largest):.3g}. {why} Check the SDs "
            "and the slopes."
        )
    matrix = correlation_matrix(model, known)
    for i, j in np.argwhere(np.abs(matrix) > 1 + ROUNDING)[:1]:
        r = model.correlation(model.names[i], model.names[j])
        yield f"they make {described([r])} {value(r):.3g}, and a correlation cannot pass ±1."
    for block in _known_blocks(matrix):
        values, vectors = np.linalg.eigh(matrix[np.ix_(block, block)])
        if values[0] < -ROUNDING:
            involved = [model.names[i] for i in np.array(block)[np.abs(vectors[:, 0]) > 0.1]]
            yield (
                f"no data could give these correlations among {listed(involved)}. Check their "
                "signs and order. Pairwise deletion and heavy rounding can also cause this."
            )
    floor = float(np.nanmax([0, least, *np.abs(matrix[0, 1:])]) ** 2)
    if not floor - ROUNDING <= known.get(R_SQUARED, floor) <= 1 + ROUNDING:
        yield f"R² would be {value(R_SQUARED):.3g}, and must lie from {floor:.3g} to 1."


def _known_blocks(matrix: Floats) -> set[tuple[int, ...]]:
    """For each variable, a set of variables around it whose correlations are all known."""
    blocks, missing = set(), np.isnan(matrix)
    for first in range(len(matrix)):
        block = [first]
        for other in range(len(matrix)):
            if other != first and not missing[other, block].any():
                block.append(other)
        blocks.add(tuple(sorted(block)))
    return blocks
