"""Each row's leverage, at a cost that does not grow with the number of levels of a factor."""

from __future__ import annotations

from itertools import product

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.frozen import frozen
from slopewise.models.fit import Fit
from slopewise.models.passes.fitted import FittedSlab


@frozen
class WideLeverage:
    """Splits a whitened row into its part along the written-out columns, and the rest.

    The rest depends only on the row's levels, so its squared length is looked up.
    """

    along: Floats
    across: Floats
    """The cross-products of what is left of each column."""

    @classmethod
    def of(cls, fit: Fit) -> WideLeverage | None:
        """None if the model has no wide factor, or if cross-products would lose its digits."""
        layout, inverse = fit.rows("leverage").layout, fit.basis.whitening
        if fit.careful or fit.categories or not layout.sparse:
            return None
        basis = np.linalg.qr(inverse[layout.positions].T)[0]
        along = inverse @ basis
        rest = inverse - along @ basis.T
        return cls(along.T, rest @ rest.T)

    def __call__(self, fitted: FittedSlab) -> Floats:
        along = fitted.slab.times(self.along)
        squares: Floats = np.einsum("ji,ji->i", along, along)
        entries = [
            (
                np.maximum(term.cells - 1, 0) + term.columns.start,
                (term.cells > 0) * (1.0 if term.values is None else term.values),
            )
            for term in fitted.slab.sparse
        ]
        for (first, a), (second, b) in product(entries, repeat=2):
            squares += self.across[first, second] * a * b
        return squares * fitted.case_weights
