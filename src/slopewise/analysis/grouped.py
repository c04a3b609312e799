"""Tables of one model fitted in many groups."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from slopewise.core.arrays import Floats, Ints
from slopewise.core.data import Variable
from slopewise.core.estimates import t_estimates
from slopewise.fit.fit import Specification
from slopewise.fit.grouped import GroupFits, group_covariances
from slopewise.fit.sample import Sample
from slopewise.formula.levels import date_label, english_order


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
    def covariance(self) -> Floats:
        return group_covariances(self.sample, self.by.name, self.fits, self.specification.se)

    @cached_property
    def df(self) -> Floats:
        df: Floats = self.fits.n - self.fits.rank
        return df

    def too_small(self) -> list[Any]:
        return self._named(np.isnan(self.fits.rank))

    def without_df(self) -> list[Any]:
        return self._named(self.df == 0)

    def incomplete(self) -> list[Any]:
        """The groups that were fitted but lack some coefficient."""
        return self._named(np.isnan(self.fits.values).any(axis=0) & ~np.isnan(self.fits.rank))

    def _named(self, flags: Any) -> list[Any]:
        return [self.groups[i] for i in np.flatnonzero(flags[self.order])]

    def coefficients(self, level: float) -> dict[str, Any]:
        """The columns that follow the group's, with a row for each group and term."""
        names, order = self.sample.layout.design.names, self.order
        with np.errstate(invalid="ignore"):
            errors = np.sqrt(self.covariance.diagonal()[order]).ravel()
        estimate, df = self.fits.values.T[order].ravel(), self.df[order].repeat(len(names))
        return {"term": names * len(order), **t_estimates(estimate, errors, df, level).columns()}

    def statistics(self) -> dict[str, Any]:
        fits, first = self.fits, int(self.sample.layout.design.intercept)
        n, df, slopes = fits.n, self.df, fits.rank - first
        with np.errstate(all="ignore"):
            rss = np.where(df > 0, fits.rss, 0 * df)
            share, variance = 1 - rss / fits.total, rss / df
            robust = self.specification.se != "classical"
            statistic = self._wald(first) if robust else (fits.total - rss) / variance
            statistic = np.where((rss > 0) & (slopes > 0), statistic / slopes, np.nan)
            log_likelihood = (fits.log_weights - n * (np.log(2 * np.pi * rss / n) + 1)) / 2
            log_likelihood[~(rss > 0)] = np.nan
            columns = {
                "n": n.astype(int),
                "df_residual": df,
                "r_squared": share,
                "adj_r_squared": 1 - (1 - share) * (n - first) / df,
                "sigma": np.sqrt(variance),
                "statistic": statistic,
                "p_value": special.fdtrc(slopes, df, np.maximum(statistic, 0)),
                "log_likelihood": log_likelihood,
                "aic": 2 * (fits.rank + 1) - 2 * log_likelihood,
                "bic": np.log(n) * (fits.rank + 1) - 2 * log_likelihood,
            }
        return {name: values[self.order] for name, values in columns.items()}

    def _wald(self, first: int) -> Floats:
        errors = np.sqrt(self.covariance.diagonal()[:, first:])
        scores = np.nan_to_num(self.fits.values.T[:, first:] / errors, posinf=0, neginf=0)
        correlations = self.covariance.T[:, first:, first:] / errors[:, None] / errors[:, :, None]
        inverse = np.linalg.pinv(np.nan_to_num(correlations, posinf=0, neginf=0), hermitian=True)
        statistic: Floats = np.einsum("gi,gij,gj->g", scores, inverse, scores) + 0 * errors.sum(
            axis=1
        )
        return statistic
