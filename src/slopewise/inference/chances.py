"""The probabilities of an outcome's categories, for imagined cases or real ones.

Each is held as its gradient in the parameters and then its value. Sums and differences of
probabilities are then sums and differences of rows, and their errors follow by the delta method.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.estimates import Estimates, JointTest, estimate
from slopewise.core.frozen import frozen
from slopewise.inference.grid import complex_step
from slopewise.models.basis import Basis
from slopewise.models.categories.contract import Categories
from slopewise.models.fit import Fit
from slopewise.models.links import Logit


@frozen
class Chances:
    categories: Categories
    parameters: Basis
    basis: Basis

    @classmethod
    def of(cls, fit: Fit) -> Chances:
        assert fit.categories is not None
        return cls(fit.categories, fit.parameters, fit.basis)

    def at(self, rows: Floats) -> Floats:
        """For each row of the design and its offset, a row for each category."""
        own, x = self.categories, rows[:, :-1]
        etas = own.etas(self.parameters.values, x.T, rows[:, -1])
        gradients = own.gathered(
            np.moveaxis(own.jacobian(etas), -1, 0)[..., None] * x[:, None, None]
        )
        found = np.concatenate([gradients, own.chances(etas).T[..., None]], axis=-1)
        found[~self.basis.estimable(x.real)] = (
            complex(np.nan, np.nan) if x.dtype == complex else np.nan
        )
        return found

    def rates(self, rows: Floats, slopes: Floats) -> Floats:
        """How fast they change, as the rows change by `slopes`."""
        found = complex_step(lambda step: self.at(rows + step * slopes), np.zeros(1))
        found[~self.basis.estimable(slopes[:, :-1])] = np.nan
        return found

    def summed(self, x: Floats, offset: Floats | None, weights: Floats) -> Floats:
        """A row for each category, summed over some cases, which lie along the last axis."""
        own = self.categories
        etas = own.etas(self.parameters.values, x, offset)
        gradients = own.gathered(own.jacobian(etas) @ (x * weights).T)
        return np.column_stack([gradients, own.chances(etas) @ weights])

    def summed_rates(self, x: Floats, offset: Floats, weights: Floats) -> Callable[[int], Floats]:
        """How fast `summed` changes with any one column. All share its rates in the etas."""
        own, values = self.categories, self.parameters.values

        def moved(way: Floats, step: Floats) -> Floats:
            return self.summed(x, offset + step * way[:, None], weights)

        ways = np.eye(len(own.layout))
        by_eta = np.array([complex_step(partial(moved, way), np.zeros(1)) for way in ways])

        def along(column: int) -> Floats:
            places = own.layout[:, column]
            rates: Floats = np.tensordot(values[places], by_eta, 1)
            # The column is also a factor in its own parameters' gradients.
            np.add.at(rates.T, places, by_eta[..., -1])
            return rates

        return along

    def estimates(self, found: Floats, level: float) -> Estimates:
        """Of changes in probabilities, in the order of all the axes but the last."""
        rows = found.reshape(-1, found.shape[-1])
        return self.parameters.estimate(rows[:, -1], np.nan_to_num(rows[:, :-1]), level)

    def logits(self, found: Floats) -> tuple[Floats, Floats]:
        """With their errors. Intervals that are formed on these stay between 0 and 1."""
        rows, link = found.reshape(-1, found.shape[-1]), Logit()
        logits = link.of(np.clip(rows[:, -1], 1e-300, 1 - 1e-16))
        return logits, self.parameters.errors(rows[:, :-1]) / link.slope(logits)

    def probabilities(self, found: Floats, level: float) -> Estimates:
        logits, link = estimate(*self.logits(found), self.parameters.df(), level), Logit()
        return logits.through(link.mean, link.slope(logits.estimate))

    def joint(self, found: Floats) -> JointTest:
        """The test that some changes are all zero."""
        rows = found.reshape(-1, found.shape[-1])
        gradients, values = (known := rows[~np.isnan(rows[:, -1])])[:, :-1], known[:, -1]
        return self.parameters.joint(gradients, values - gradients @ self.parameters.values)
