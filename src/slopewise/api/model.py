"""A fitted model. Each method hands its question to one module, which loads only when asked."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from slopewise.analyses.coefficients import tables as estimates
from slopewise.analyses.predict import residuals
from slopewise.api.cases import every_combination
from slopewise.core import choices
from slopewise.core.arrays import Floats
from slopewise.core.errors import known_keywords
from slopewise.inference.units import Scaled, mean_centred, standardize
from slopewise.results.subject import Subject
from slopewise.results.table import Explanation, Summary, Table

if TYPE_CHECKING:
    from slopewise.analyses.terms.tables import Hypotheses
    from slopewise.render.figures import Plot

Names = str | Sequence[str] | None
Values = Mapping[str, Any] | None
Figures = bool | choices.FigureKind | Sequence[choices.FigureKind | Sequence[str]]


class Model:
    """Made by `lm`, `glm` or `from_summary`. A model never changes."""

    __slots__ = ("_subject",)

    def __init__(self, subject: Subject) -> None:
        self._subject = subject

    @property
    def formula(self) -> str:
        """The formula, as text."""
        return self._subject.fit.design.formula

    def __repr__(self) -> str:
        return str(self._brief())

    def _repr_html_(self) -> str:
        return self._brief()._repr_html_()

    @property
    def _one_equation(self) -> bool:
        return "one equation" in self._subject.fit.offers

    def _brief(self) -> Explanation:
        from slopewise.analyses.explain.tables import brief

        return self._subject.explanation(brief(self._subject))

    # The model's own numbers

    def coefficients(
        self,
        *,
        level: float = 0.95,
        interval: choices.CoefficientInterval | None = None,
        exponentiate: bool = False,
    ) -> Table:
        """Each coefficient with its standard error, test and interval.

        For a `glm`, `interval` chooses its kind, and `exponentiate` gives odds or rate ratios.

        >>> round(model.coefficients().row("hours")["estimate"], 2)
        1.64
        """
        return estimates.coefficient_table(self._subject, level, interval, exponentiate)

    def betas(self, *, level: float = 0.95) -> Table:
        """Each slope with its beta, the beta's interval, three correlations and the VIF.

        >>> model.betas().columns[:4]
        ['term', 'estimate', 'beta', 'beta_se']
        """
        return estimates.beta_table(self._subject, level)

    def overview_table(self, *, level: float = 0.95) -> Table:
        """The numbers of `overview`: each coefficient, with its beta beside it.

        >>> model.overview_table().columns[-4:]
        ['beta', 'beta_low', 'beta_high', 'beta_p_value']
        """
        from slopewise.analyses.explain.tables import overview_table

        return overview_table(self._subject, level)

    def vcov(self) -> Table:
        """The covariance behind the errors of `coefficients`: `term`, then a column for each.

        >>> round(model.vcov().row("hours")["hours"], 4)
        0.0255
        """
        return estimates.covariance_table(self._subject)

    def thresholds(self, *, level: float = 0.95) -> Table:
        """For an ordinal model, the threshold between each category and the next.

        >>> rated = sw.glm("I((score > 50) + (score > 60)) ~ hours", "study.csv", "ordinal")
        >>> rated.thresholds().columns[:3]
        ['first', 'second', 'estimate']
        """
        return estimates.threshold_table(self._subject, level)

    def variances(self) -> Table:
        """For a mixed model, how much the groups vary in each effect, and the residual variance.

        >>> sw.lm("mood ~ day + (day | person)", "diary.csv").variances()["group"]
        ['person', 'person', 'Residual']
        """
        from slopewise.analyses.groups.tables import variance_table

        return variance_table(self._subject)

    def group_effects(self) -> Table:
        """How far each group lies from the average, in each random or absorbed effect.

        >>> len(sw.lm("mood ~ day + (1 | person)", "diary.csv").group_effects())
        40
        """
        from slopewise.analyses.groups.tables import effect_table

        return effect_table(self._subject)

    def fit_statistics(self) -> Table:
        """One row on the whole model: n, R², the overall test and information criteria.

        >>> model.fit_statistics()["n"]
        [150]
        """
        return estimates.statistics_table(self._subject)

    def summary(self) -> Summary:
        """The model in the layout and digits of R's `summary()`.

        >>> text = model.summary()
        """
        from slopewise.analyses.coefficients.residuals import residual_summary
        from slopewise.analyses.coefficients.summary_words import r_summary

        scaled = self._subject.scaled
        text = r_summary(self._subject.words, scaled, residual_summary(scaled))
        return Summary(text, self._subject.inputs)

    def fitted(self) -> Floats:
        """The fitted value of each row used, in the model's units. Logistic: the probability.

        >>> model.fitted().shape
        (150,)
        """
        return residuals.fitted_values(self._subject.scaled)

    def residuals(self) -> Floats:
        """Observed minus fitted, for each row used.

        >>> model.residuals().shape
        (150,)
        """
        return residuals.residuals(self._subject.scaled)

    def predict(
        self,
        new: object = None,
        *,
        at: Values = None,
        interval: choices.PredictionInterval = "confidence",
        scale: choices.PredictionScale = "original",
        level: float = 0.95,
    ) -> Table:
        """A prediction for each row of `new`, each combination of `at`, or the model's own data.

        Values go in and come out in original units, unless `scale` asks for the fitted z-score or
        the link's scale, such as log-odds.

        >>> round(model.predict({"hours": 5, "group": "tutoring"})["estimate"][0], 1)
        55.2
        """
        from slopewise.analyses.predict.tables import prediction_table

        if at is None:
            return prediction_table(self._subject, new, interval, scale, level)
        cases = every_combination(self._subject.fit.design, at, new)
        return prediction_table(self._subject, cases, interval, scale, level)._after(cases)

    # The same fit in other units

    def standardize(
        self, method: choices.Method | None = None, *, interval: choices.BetaInterval | None = None
    ) -> Model:
        """The same fit in SDs. By default, each variable's own, with robust intervals.

        >>> betas = model.standardize("two_sd").coefficients()
        """
        return self._in(standardize(self._subject.fit, method, interval))

    def center(self) -> Model:
        """The same fit, with numeric predictors measured from their means.

        >>> round(model.center().coefficients().row("hours")["estimate"], 2)
        1.64
        """
        return self._in(mean_centred(self._subject.fit))

    def unstandardize(self) -> Model:
        """The same fit in the data's own units.

        >>> original = model.standardize().unstandardize()
        """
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

        >>> words = model.explain(working=True, row=3)
        """
        from slopewise.analyses.explain.tables import explanation

        return self._subject.explanation(explanation(self._subject, level, working, row))

    def overview(
        self,
        *,
        working: bool = False,
        row: int | Mapping[str, Any] | None = None,
        level: float = 0.95,
        explain: bool = False,
        all_levels: bool = False,
    ) -> Explanation:
        """What `slopewise fit` prints: what the model finds, its table, and any cautions.

        `explain` adds the lesson of `explain()`, and `all_levels` lists every level of a factor.

        >>> page = model.overview(level=0.9)
        """
        from slopewise.analyses.explain.tables import overview

        return self._subject.explanation(
            overview(self._subject, level, working, row, explain, all_levels)
        )

    # Terms, factors and interactions

    def anova(self, type: choices.AnovaType = 2) -> Table:
        """A test of each term, by sums of squares of type 1, 2 or 3, with effect sizes.

        >>> model.anova(3)["df"]
        [1, 2, 146]
        """
        from slopewise.analyses.terms.tables import anova_table

        return anova_table(self._subject, type)

    def importance(self) -> Table:
        """Each term's share of R², averaged over the orders in which terms could enter (LMG).

        >>> round(sum(model.importance()["r_squared_share"]), 3)
        0.445
        """
        from slopewise.analyses.terms.tables import importance_table

        return importance_table(self._subject)

    def test(self, *hypotheses: str | Sequence[str], level: float = 0.95) -> Hypotheses:
        """Test linear hypotheses such as 'a = b'. On a standardised model they are about betas.

        >>> model.test("hours = 1", "group").joint["df"]
        [3]
        """
        from slopewise.analyses.terms.tables import test_table

        return test_table(self._subject, hypotheses, level)

    def means(
        self, variable: Names, *, by: Names = None, at: Values = None, level: float = 0.95
    ) -> Table:
        """Marginal means, with other factors weighted equally and covariates at their means.

        >>> model.means("group")["group"]
        ['control', 'tutoring', 'workshop']
        """
        from slopewise.analyses.categories import tables as categories
        from slopewise.analyses.margins import tables

        make = categories.means_table if self._subject.fit.categories else tables.means_table
        return make(self._subject, variable, by, at, level)

    def differences(
        self,
        variable: Names,
        *,
        by: Names = None,
        at: Values = None,
        adjust: choices.Adjustment | None = None,
        level: float = 0.95,
    ) -> Table:
        """Pairwise differences of marginal means, corrected by Tukey or, with `by`, by Holm.

        >>> len(model.differences("group", adjust="holm"))
        3
        """
        from slopewise.analyses.categories import tables as categories
        from slopewise.analyses.margins import tables

        make = tables.differences_table if self._one_equation else categories.differences_table
        return make(self._subject, variable, by, at, adjust, level)

    def contrasts(
        self,
        variable: Names,
        weights: Mapping[str, Any] | Sequence[Any],
        *,
        by: Names = None,
        at: Values = None,
        adjust: choices.Adjustment | None = None,
        level: float = 0.95,
    ) -> Table:
        """Your own weighted sums of marginal means, each as a list or as a dict by level.

        >>> round(model.contrasts("group", {"tutored": [-1, 1, 0]})["estimate"][0], 2)
        4.73
        """
        from slopewise.analyses.categories import tables as categories
        from slopewise.analyses.margins import tables

        make = tables.contrasts_table if self._one_equation else categories.contrasts_table
        return make(self._subject, variable, weights, by, at, adjust, level)

    def slopes(
        self,
        variable: str,
        *,
        by: Names = None,
        at: Values = None,
        adjust: choices.Adjustment | None = None,
        level: float = 0.95,
    ) -> Table:
        """Simple slopes of a variable, at levels or values of its moderators.

        >>> len(sw.lm("score ~ hours * group", "study.csv").slopes("hours", by="group"))
        3
        """
        from slopewise.analyses.categories import tables as categories
        from slopewise.analyses.slopes import tables

        make = tables.slopes_table if self._one_equation else categories.slopes_table
        return make(self._subject, variable, by, at, adjust, level)

    def johnson_neyman(
        self, variable: str, moderator: str, *, at: Values = None, level: float = 0.95
    ) -> Table:
        """The values of a moderator at which a variable's slope turns significant.

        >>> ends = sw.lm("score ~ hours * anxiety", "study.csv").johnson_neyman("hours", "anxiety")
        """
        from slopewise.analyses.slopes.tables import johnson_neyman_table

        return johnson_neyman_table(self._subject, variable, moderator, at, level)

    def marginal_effects(self, *, level: float = 0.95) -> Table:
        """Each variable's effect on the prediction, averaged over the rows.

        >>> round(model.marginal_effects()["estimate"][0], 2)
        1.64
        """
        from slopewise.analyses.effects.tables import marginal_effects_table

        return marginal_effects_table(self._subject, level)

    def classification(self, *, threshold: float = 0.5) -> Table:
        """For a logistic model, the observed outcomes against those predicted at a threshold.

        >>> table = sw.glm("passed ~ hours", "study.csv").classification(threshold=0.4)
        """
        from slopewise.analyses.predict.tables import classification_table

        return classification_table(self._subject, threshold)

    # Whether to trust it

    def check(self) -> Table:
        """Each assumption, with a verdict in words and a next step.

        >>> verdicts = model.check()["verdict"]
        """
        from slopewise.analyses.checks.tables import check_table

        return check_table(self._subject)

    def observations(self, *, dfbetas: bool = False) -> Table:
        """Each row used, by its place in the data: fit, residual, leverage and influence.

        >>> len(model.observations())
        150
        """
        from slopewise.analyses.checks.tables import observations_table

        return observations_table(self._subject, dfbetas)

    def leave_one_out(self) -> Table:
        """How well the model predicts each row when that row is left out of the fit.

        >>> press = model.leave_one_out()["press"]
        """
        from slopewise.analyses.checks.tables import leave_one_out_table

        return leave_one_out_table(self._subject)

    def bootstrap(
        self,
        *,
        draws: int = 5000,
        seed: int = 0,
        method: choices.BootstrapMethod | None = None,
        interval: choices.BootstrapInterval = "percentile",
        of: choices.BootstrapTarget = "coefficients",
        level: float = 0.95,
    ) -> Table:
        """Resample the rows for standard errors and intervals. With clusters, resample those.

        >>> table = model.bootstrap(draws=1000, of="betas")
        """
        from slopewise.analyses.bootstrap.tables import bootstrap_table

        return bootstrap_table(self._subject, draws, seed, method, interval, of, level)

    # For a paper

    @known_keywords
    def plot(
        self,
        kind: choices.FigureKind | str | None = None,
        *variables: str,
        at: Values = None,
        interval: choices.PredictionInterval = "confidence",
        level: float = 0.95,
        path: str | os.PathLike[str] | None = None,
    ) -> Plot:
        """A figure, by default the one that suits the model best. `kind` may be a variable instead.

        `path` also saves it, as .png, .svg or .pdf.

        >>> figure = model.plot("means", "group", path="means.svg")
        """
        from slopewise.render.figures import draw
        from slopewise.render.saving import save_figure
        from slopewise.report.plotting import figure

        drawn = draw(figure(self._subject, kind, variables, at=at, interval=interval, level=level))
        if path is not None:
            save_figure(drawn, path, inputs=self._subject.inputs)
        return drawn

    @known_keywords
    def report(
        self,
        path: str | os.PathLike[str],
        *,
        title: str | None = None,
        level: float = 0.95,
        figures: Figures = True,
        working: bool = False,
        row: int | Values = None,
        predict: Values = None,
        appendix: bool = True,
        anova_type: choices.AnovaType = 2,
        simple_effects: str | None = None,
    ) -> Path:
        """Write a results section as .html, .docx, .tex, .md or .xlsx.

        `figures` may name the kinds wanted. `working` and `row` are as in `explain`, and `predict`
        holds the keywords of a prediction to include. The `appendix` has the lesson and the checks.
        `simple_effects` names the variable whose effects are taken at its moderators' values.

        >>> path = model.report("results.docx", figures=False)
        """
        from slopewise.report.composing import Report

        if isinstance(predict, Mapping) and "at" in predict:
            predict = dict(predict)
            at, new = predict.pop("at"), predict.get("new")
            predict["new"] = every_combination(self._subject.fit.design, at, new)
        return Report(
            [self._subject],
            title,
            level,
            figures,
            working,
            row,
            predict,
            appendix,
            anova_type,
            simple_effects,
        ).write(path)
