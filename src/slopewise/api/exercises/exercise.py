"""A model from summary figures. It answers as any model does, as far as the figures allow."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from functools import wraps
from inspect import isfunction
from pathlib import Path
from typing import TYPE_CHECKING, Any

from slopewise.analyses.exercise import tables
from slopewise.analyses.exercise.account import Answers
from slopewise.api.cases import every_combination
from slopewise.api.model import Figures, Model, Values
from slopewise.core import choices
from slopewise.core.errors import known_keywords
from slopewise.models.summaries.cases import z_name
from slopewise.models.summaries.completions import Completions, undetermined
from slopewise.results.subject import Subject
from slopewise.results.table import Explanation, Table

if TYPE_CHECKING:
    from slopewise.render.figures import Plot


class _Completed(Model):
    """Puts each question to every completion of the figures, so that no stand-in can show."""

    __slots__ = ("_subjects",)

    def __init__(self, subjects: Completions[Subject]) -> None:
        self._subjects = subjects

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._subjects,)

    @property
    def _subject(self) -> Subject:  # type: ignore[override]
        """For the calls that take a whole model, such as `compare`."""
        if open_figures := self._subjects.map(
            lambda own: [*own.fit.spreads.values(), own.fit.basis.values]
        ).needs():
            advice = " To work in standard units, give each mean as 0 and each SD as 1."
            raise undetermined("the whole model, which this needs", open_figures, advice)
        return self._subjects.base

    @property
    def formula(self) -> str:
        return self._subjects.base.fit.design.formula

    def _brief(self) -> Explanation:
        return self._subjects.base.explanation(Answers(self._subjects).brief())

    def _cases(self, at: object, new: object) -> dict[str, list[Any]]:
        z_scores = list(map(z_name, self._subjects.sheet.model.predictors))
        return every_combination(self._subjects.base.fit.design, at, new, z_scores)

    def betas(self, *, level: float = 0.95) -> Table:
        def of(subject: Subject) -> Table:
            return tables.with_known_correlations(Model(subject).betas(level=level), self._subjects)

        return tables.settled_table(self._subjects.map(of), self._subjects.base)

    def predict(
        self,
        new: object = None,
        *,
        at: Values = None,
        interval: choices.PredictionInterval = "confidence",
        scale: choices.PredictionScale = "original",
        level: float = 0.95,
    ) -> Table:
        if at is None:
            return tables.predictions_table(self._subjects, new, interval, scale, level)
        cases = self._cases(at, new)
        return tables.predictions_table(self._subjects, cases, interval, scale, level)._after(cases)

    def explain(
        self,
        *,
        working: bool = False,
        row: int | Mapping[str, Any] | None = None,
        level: float = 0.95,
    ) -> Explanation:
        nodes = Answers(self._subjects, level).page(False, True, working, row)
        return self._subjects.base.explanation(nodes)

    def overview(
        self,
        *,
        working: bool = False,
        row: int | Mapping[str, Any] | None = None,
        level: float = 0.95,
        explain: bool = False,
        all_levels: bool = False,
    ) -> Explanation:
        nodes = Answers(self._subjects, level).page(True, explain, working, row)
        return self._subjects.base.explanation(nodes)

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
        from slopewise.render.saving import drawn_and_saved
        from slopewise.report.plotting import figure

        found = self._subjects.map(
            lambda own: figure(own, kind, variables, at=at, interval=interval, level=level)
        )
        if found.needs() and not (kind or variables or at):
            found = self._subjects.map(lambda own: figure(own, "forest", level=level))
        return drawn_and_saved(found.settled("this figure"), path, self._subjects.base.inputs)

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
        from slopewise.report.exercises import ExerciseReport

        if isinstance(predict, Mapping) and "at" in predict:
            predict = dict(predict)
            predict["new"] = self._cases(predict.pop("at"), predict.get("new"))
        asked = title, level, figures, working, row, predict, appendix, anova_type, simple_effects
        return ExerciseReport([self._subjects.base], *asked, completions=self._subjects).write(path)


def _as_far_as_determined(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def asked(self: _Completed, *arguments: Any, **keywords: Any) -> Any:
        found = self._subjects.map(lambda own: method(Model(own), *arguments, **keywords))
        if isinstance(found.base, Model):
            return type(self)(found.map(lambda model: model._subject))
        if isinstance(found.base, Table):
            return tables.settled_table(found, self._subjects.base)
        return found.settled(f"all of {method.__name__}()")

    return asked


for _name, _method in vars(Model).items():
    if isfunction(_method) and not _name.startswith("_"):
        if _name in vars(_Completed):
            vars(_Completed)[_name].__doc__ = _method.__doc__
        else:
            setattr(_Completed, _name, _as_far_as_determined(_method))


class Exercise(_Completed):
    """A `Model` made by `from_summary`. What its figures do not determine is None, or an error.

    A new case may give a predictor's z-score in place of its value, as in `{'z(hours)': 1.5}`.
    """

    __slots__ = ()

    def figures(self) -> Table:
        """Every mean, SD, slope, beta and correlation, and whether it was given or derived.

        >>> found = sw.from_summary("y", sds={"x": 2}, slopes={"x": 3}, betas={"x": 0.6}).figures()
        >>> found.row("sd", "y")["value"]
        10.0
        """
        return tables.figures_table(self._subjects)
