"""Names for the kinds of array in use, and quick ways with those that are mostly zeros."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Flags: TypeAlias = NDArray[np.bool_]

_BAND_ROWS, _MOST_BANDS = 48, 16


def set_bits(packed: NDArray[np.uint8]) -> Ints:
    """Their places, lowest bit first. Where they are few, this is quicker than `flatnonzero`."""
    holding = np.flatnonzero(packed != 0)
    bits = np.flatnonzero(np.unpackbits(packed.take(holding), bitorder="little").view(bool))
    places: Ints = (holding.take(bits >> 3) << 3) + (bits & 7)
    return places


def banded_dot(left: Floats, right: Floats) -> Floats:
    """`left · right`, at half the cost if `left` is a large triangle, and less if it is a band."""
    bands = min(len(left) // _BAND_ROWS, _MOST_BANDS) if left.ndim == 2 else 0
    if bands < 2:
        product: Floats = np.dot(left, right)
        return product
    product = np.empty((len(left), right.shape[1]), np.result_type(left, right))
    for band, out in zip(np.array_split(left, bands), np.array_split(product, bands), strict=True):
        used = np.flatnonzero(band.any(axis=0))
        span = slice(used[0], used[-1] + 1) if len(used) else slice(0)
        np.matmul(band[:, span], right[span], out=out)
    return product
