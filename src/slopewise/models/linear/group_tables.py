"""Tables of one model fitted in many groups."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from slopewise.core.arrays import Flags, Floats
from slopewise.core.data import Variable
from slopewise.core.estimates import estimate
from slopewise.core.frozen import frozen
from slopewise.models.criteria import adjusted, criteria, normal_log_likelihood
from slopewise.models.groups.roster import Roster
from slopewise.models.kinds import kind_of_model
from slopewise.models.linear.grouped import GroupFits, effect_covariances, fit_groups
from slopewise.models.linear.kind import LinearFit
from slopewise.models.passes.sample import Sample
from slopewise.models.specification import Specification


def swept(specification: Specification, sample: Sample, by: Variable) -> Grouped | None:
    """Every group at once, if the model is plain least squares."""
    if kind_of_model(specification.family) is not LinearFit or specification.cluster:
        return None
    return Grouped(specification, sample, *fit_groups(sample, by))


@frozen(eq=False)
class Grouped:
    specification: Specification
    sample: Sample
    roster: Roster
    fits: GroupFits

    @cached_property
    def _robust(self) -> Floats | None:
        kind = self.specification.se
        if kind == "classical":
            return None
        return effect_covariances(self.sample, self.roster.by.name, self.fits, kind)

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

    def too_small(self) -> Flags:
        return np.isnan(self.fits.rank[self.roster.order])

    def gaps(self) -> dict[str, list[Any]]:
        """The groups that were fitted but lack something, by what they lack."""
        fits, roster, robust = self.fits, self.roster, self._robust
        found = {
            "without df": self.df == 0,
            "incomplete": ~fits.known.all(axis=0) & ~np.isnan(fits.rank),
            "perfect": (fits.rss == 0) & (self.df > 0),
            "leverage": (robust is not None and np.isnan(robust[0, 0])) & (self.df > 0),
        }
        return {
            gap: [roster.groups[i] for i in np.flatnonzero(flags[roster.order])]
            for gap, flags in found.items()
        }

    def coefficients(self, level: float) -> dict[str, Any]:
        """The columns that follow the group's, with a row for each group and term."""
        names, order = self.sample.layout.design.names, self.roster.order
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
        return {name: values[self.roster.order] for name, values in columns.items()}


def _wald(effects: Floats, covariances: Floats, df: Floats) -> Floats:
    """Each group's χ², or NaN where some combination of its effects has no variance."""
    variances, axes = np.linalg.eigh(np.nan_to_num(covariances.T, posinf=0, neginf=0))
    real = variances > 1e-12 * variances.max(axis=1, keepdims=True, initial=0)
    squares = np.where(real, np.einsum("jg,gjk->gk", effects, axes) ** 2 / variances, 0)
    return np.where(real.sum(axis=1) == df, squares.sum(axis=1), np.nan)
