"""Random numbers that depend only on a key, and so are the same in every chunk and process."""

from __future__ import annotations

import numpy as np

from slopewise.core.arrays import Floats, Ints


def mixed(keys: Ints) -> Ints:
    """Another 64-bit key for each, with no pattern that data could share."""
    bits = keys.view(np.uint64) + np.uint64(1)
    for _ in range(3):
        bits ^= bits >> np.uint64(32)
        bits *= np.uint64(0x9E3779B97F4A7C15)
    return bits.view(np.int64)


def lots(keys: Ints) -> Floats:
    """A number from 0 to 1 for each key."""
    return (mixed(keys).view(np.uint64) >> np.uint64(11)).view(np.int64) / 2.0**53
