"""Tables of one model fitted in many groups."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from slopewise.core.arrays import Floats, Ints
from slopewise.core.data import Variable
from slopewise.core.estimates import estimate
from slopewise.formula.levels import date_label, english_order
from slopewise.models.criteria import adjusted, criteria, normal_log_likelihood
from slopewise.models.linear.grouped import GroupFits, effect_covariances
from slopewise.models.passes.sample import Sample
from slopewise.models.specification import Specification


@dataclass(frozen=True, eq=False)
class Grouped:
    specification: Specification
    sample: Sample
    by: Variable
    fits: GroupFits

    @cached_property
    def _sorted(self) -> tuple[Ints, list[Any]]:
        keys, labels = self.fits.keys, self.fits.labels
        if labels is None:
            order = np.argsort(numbers := keys.view(np.float64))
            values = numbers[order].tolist()
            if self.by.kind == "date":
                return order, list(map(date_label, values))
            return order, list(map(int, values)) if all(v.is_integer() for v in values) else values
        names = [labels[key] for key in keys.tolist()]
        declared = {level: place for place, level in enumerate(self.by.levels or ())}
        ranks: list[Any] = [declared[name] if declared else english_order(name) for name in names]
        places = sorted(range(len(names)), key=ranks.__getitem__)
        return np.array(places), [names[place] for place in places]

    @property
    def order(self) -> Ints:
        """The groups' positions in `fits`, in the order that tables show them."""
        return self._sorted[0]

    @property
    def groups(self) -> list[Any]:
        return self._sorted[1]

    @cached_property
    def _robust(self) -> Floats | None:
        kind = self.specification.se
        if kind == "classical":
            return None
        return effect_covariances(self.sample, self.by.name, self.fits, kind)

    def _errors(self) -> Floats:
        root = self.fits.root
        with np.errstate(all="ignore"):
            if self._robust is None:
                spread = root * (self.fits.rss / np.where(self.df > 0, self.df, np.nan))
            else:
                spread = np.einsum("jkg,klg->jlg", root, self._robust)
            errors: Floats = np.sqrt(np.einsum("jkg,jkg->jg", spread, root))
        return errors

    @cached_property
    def df(self) -> Floats:
        return self.fits.n - self.fits.rank

    def too_small(self) -> list[Any]:
        return self._named(np.isnan(self.fits.rank))

    def without_df(self) -> list[Any]:
        return self._named(self.df == 0)

    def incomplete(self) -> list[Any]:
        """The groups that were fitted but lack some coefficient."""
        return self._named(~self.fits.known.all(axis=0) & ~np.isnan(self.fits.rank))

    def perfect(self) -> list[Any]:
        return self._named((self.fits.rss == 0) & (self.df > 0))

    def with_full_leverage(self) -> list[Any]:
        if self._robust is None:
            return []
        return self._named(np.isnan(self._robust[0, 0]) & (self.df > 0))

    def _named(self, flags: Any) -> list[Any]:
        return [self.groups[i] for i in np.flatnonzero(flags[self.order])]

    def coefficients(self, level: float) -> dict[str, Any]:
        """The columns that follow the group's, with a row for each group and term."""
        names, order = self.sample.layout.design.names, self.order
        values, errors = (
            np.where(self.fits.known, own, np.nan).T[order].ravel()
            for own in (self.fits.values, self._errors())
        )
        df = self.df[order].repeat(len(names))
        return {"term": names * len(order), **estimate(values, errors, df, level).columns()}

    def statistics(self) -> dict[str, Any]:
        fits, first = self.fits, int(self.sample.layout.design.intercept)
        n, df, slopes = fits.n, self.df, fits.rank - first
        with np.errstate(all="ignore"):
            rss = np.where(df > 0, fits.rss, 0 * df)
            share, variance = 1 - rss / fits.total, rss / df
            statistic: Floats = (fits.total - rss) / variance
            if self._robust is not None:
                statistic = _wald(fits.effects[first:], self._robust[first:, first:], slopes)
            statistic = np.where((rss > 0) & (slopes > 0), statistic / slopes, np.nan)
            log_likelihood = normal_log_likelihood(rss, n, fits.log_weights)
            if self.specification.weight_type == "sampling":
                # Each group's weights are rescaled to a mean of 1, and there is no likelihood.
                variance, log_likelihood = variance * n / fits.weight, log_likelihood * np.nan
            columns = {
                "n": n.astype(int),
                "df_residual": df,
                "r_squared": share,
                "adj_r_squared": adjusted(share, n - first, df),
                "sigma": np.sqrt(variance),
                "statistic": statistic,
                "p_value": special.fdtrc(slopes, df, np.maximum(statistic, 0)),
                **criteria(log_likelihood, fits.rank + 1, n),
            }
        return {name: values[self.order] for name, values in columns.items()}


def _wald(effects: Floats, covariances: Floats, df: Floats) -> Floats:
    """Each group's χ², or NaN where some combination of its effects has no variance."""
    variances, axes = np.linalg.eigh(np.nan_to_num(covariances.T, posinf=0, neginf=0))
    real = variances > 1e-12 * variances.max(axis=1, keepdims=True, initial=0)
    squares = np.where(real, np.einsum("jg,gjk->gk", effects, axes) ** 2 / variances, 0)
    return np.where(real.sum(axis=1) == df, squares.sum(axis=1), np.nan)
