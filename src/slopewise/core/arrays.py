"""Names for the kinds of array in use."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Flags: TypeAlias = NDArray[np.bool_]


def set_bits(packed: NDArray[np.uint8]) -> Ints:
    """Their places, lowest bit first. Where they are few, this is quicker than `flatnonzero`."""
    holding = np.flatnonzero(packed != 0)
    bits = np.flatnonzero(np.unpackbits(packed.take(holding), bitorder="little").view(bool))
    places: Ints = (holding.take(bits >> 3) << 3) + (bits & 7)
    return places
