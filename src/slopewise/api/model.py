"""A fitted model. Each method hands its question to one module, which loads only when asked."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from slopewise.analysis import residuals
from slopewise.analysis.standardize import Scaled, mean_centred, standardize
from slopewise.api import estimates
from slopewise.api.results import Explanation, Summary, Table
from slopewise.api.subject import Subject
from slopewise.core.arrays import Floats


class Model:
    """Made by `lm`, `glm` or `from_summary`. A model never changes."""

    __slots__ = ("_subject",)

    def __init__(self, subject: Subject) -> None:
        self._subject = subject

    @property
    def formula(self) -> str:
        return self._subject.fit.design.formula

    def __repr__(self) -> str:
        return str(self._brief())

    def _repr_html_(self) -> str:
        return self._brief()._repr_html_()

    def _brief(self) -> Explanation:
        from slopewise.api.explaining import brief

        return self._subject.explanation(brief(self._subject))

    # The model's own numbers

    def coefficients(
        self, *, level: float = 0.95, interval: str | None = None, exponentiate: bool = False
    ) -> Table:
        """Each coefficient with its standard error, test and interval.

        Logistic models: `interval` is 'profile' or 'wald', and `exponentiate` gives odds ratios.
        """
        return estimates.coefficient_table(self._subject, level, interval, exponentiate)

    def betas(self, *, level: float = 0.95) -> Table:
        """Each slope with its beta, the beta's interval, three correlations and the VIF."""
        return estimates.beta_table(self._subject, level)

    def _with_betas(self, level: float) -> Table:
        """The table of `overview`, for other programs."""
        from slopewise.api.explaining import overview_table

        return overview_table(self._subject, level)

    def fit_statistics(self) -> Table:
        """One row on the whole model: n, R², the overall test and information criteria."""
        return estimates.statistics_table(self._subject)

    def summary(self) -> Summary:
        """The model in the layout and digits of R's `summary()`."""
        from slopewise.narrate.r_summary import r_summary

        scaled = self._subject.scaled
        return Summary(r_summary(self._subject.words, scaled, residuals.residual_summary(scaled)))

    def fitted(self) -> Floats:
        """The fitted value of each row used, in the model's units. Logistic: the probability."""
        return residuals.fitted_values(self._subject.scaled)

    def residuals(self) -> Floats:
        """Observed minus fitted, for each row used."""
        return residuals.residuals(self._subject.scaled)

    def predict(
        self,
        new: object = None,
        *,
        interval: str = "confidence",
        scale: str = "original",
        level: float = 0.95,
    ) -> Table:
        """A prediction for each row of `new`, or of the model's own data.

        `interval` is 'confidence' or 'prediction'. Values go in and come out in original units,
        unless `scale` is 'standardized' for the fitted z-score or 'link' for the log-odds.
        """
        return estimates.prediction_table(self._subject, new, interval, scale, level)

    # The same fit in other units

    def standardize(self, method: str | None = None, *, interval: str | None = None) -> Model:
        """The same fit in standard deviations.

        `method` is 'variables' (the default), 'columns', 'two_sd', 'x', 'y', 'median_mad' or, for
        a logistic model, 'latent'. `interval` is 'robust' (the default), 'normal' or 'classical'.
        """
        return self._in(standardize(self._subject.fit, method, interval))

    def center(self) -> Model:
        """The same fit, with numeric predictors measured from their means."""
        return self._in(mean_centred(self._subject.fit))

    def unstandardize(self) -> Model:
        """The same fit in the data's own units."""
        return self._in(Scaled(self._subject.fit))

    def _in(self, scaled: Scaled) -> Model:
        return Model(replace(self._subject, scaled=scaled))

    # In words

    def explain(
        self,
        *,
        working: bool = False,
        row: int | Mapping[str, Any] | None = None,
        level: float = 0.95,
    ) -> Explanation:
        """What each number means, in sentences, and any cautions.

        `working` adds the arithmetic. It rebuilds `row`, which is a row's number, from 1, or a
        dict of predictor values. The default is the first row used.
        """
        from slopewise.api.explaining import explanation

        return self._subject.explanation(explanation(self._subject, level, working, row))

    def overview(
        self,
        *,
        working: bool = False,
        row: int | Mapping[str, Any] | None = None,
        level: float = 0.95,
    ) -> Explanation:
        """What `slopewise fit` prints: the table of coefficients and betas, then `explain()`."""
        from slopewise.api.explaining import overview

        return self._subject.explanation(overview(self._subject, level, working, row))
