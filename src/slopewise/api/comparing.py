"""Comparing models, and building one up in blocks."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Unpack

from slopewise.analyses.compare import sequence as analysis
from slopewise.analyses.compare.grids import SideBySide
from slopewise.analyses.compare.hierarchy import cumulative, fit_together
from slopewise.analyses.compare.tables import wide_columns
from slopewise.analyses.compare.view_words import View
from slopewise.analyses.compare.words import comparison_notes, comparison_sentences
from slopewise.api.fitting import Options, model_of, opened
from slopewise.api.model import Figures, Model
from slopewise.core.choices import AnovaType, BetaInterval, Family, Method
from slopewise.core.errors import SlopewiseError, known_keywords, quoted
from slopewise.document.inline import Style
from slopewise.document.nodes import Grid, Heading, Node
from slopewise.inference.units import Scaled, in_standard_units
from slopewise.results.subject import Subject
from slopewise.results.table import Explanation, Table

_MOST_WITH_BETAS = 3


class Comparison(Table):
    """A row for each model. It prints with its sentences and the coefficients side by side."""

    def __init__(self, given: Sequence[Subject], reorder: bool = True) -> None:
        found = self._found = analysis.compare([subject.scaled for subject in given], reorder)
        self._subjects = [
            Subject(scaled, replace(given[i].words, design=scaled.fit.design))
            for i, scaled in zip(found.order, found.models, strict=True)
        ]
        words = [subject.words for subject in self._subjects]
        # A gain is often small, and the style of p-values gives it three decimals.
        gains = all(change.grows and change.gain >= 0 for change in found.changes if change)
        styles: dict[str, Style] = {"delta_r_squared": "p" if gains else "bounded"}
        super().__init__(
            found.columns(),
            "Comparison of models",
            lambda: comparison_notes(found),
            lambda: comparison_sentences(words, found),
            styles,
            [path for subject in given for path in subject.inputs],
        )
        table = self._nodes
        self._showing(lambda: [*table(), self._coefficient_grid()])

    @property
    def models(self) -> list[Model]:
        """The models as they were compared: on their common rows, and in the table's order."""
        return [Model(subject) for subject in self._subjects]

    def coefficients(self) -> Table:
        """A row for each coefficient, with `estimate_1`, `estimate_2` and so on for the models.

        >>> first = steps.comparison().coefficients()["estimate_1"]
        """
        table = Table(wide_columns(self._side_by_side(betas=True)), inputs=self._inputs)
        return table._showing(lambda: [self._coefficient_grid()])

    def _coefficient_grid(self) -> Grid:
        return self._side_by_side(len(self) <= _MOST_WITH_BETAS).grid("Coefficients")

    def _side_by_side(self, betas: bool) -> SideBySide:
        views = [View(s.words, s.scaled, 0.95, _standard(s.scaled), True) for s in self._subjects]
        return SideBySide(views, ["b", "se", *["beta"] * betas, "p"])


def _standard(scaled: Scaled) -> Scaled | None:
    """A linear model in standard units, if it has any and is not in them already."""
    if scaled.fit.link.straight and scaled.fit.design.terms and not scaled.standardized:
        with suppress(SlopewiseError):
            return in_standard_units(scaled)
    return None


def compare(*models: Model | Sequence[Model]) -> Comparison:
    """Compare models of one outcome on their common rows, and test each step between nested ones.

    Models that are nested come in order of size, whatever the order given.

    >>> len(sw.compare(sw.lm("score ~ hours", "study.csv"), model))
    2
    """
    given = [m for each in models for m in (each if isinstance(each, list | tuple) else [each])]
    subjects = [model._subject for model in given if isinstance(model, Model)]
    if len(subjects) < max(len(given), 2):
        raise SlopewiseError(
            "compare() takes two or more fitted models, as in compare(lm('y ~ a', data), "
            "lm('y ~ a + b', data)). To give formulas instead, use blocks()."
        )
    return Comparison(subjects)


class Blocks(Explanation):
    """A hierarchical regression: a model for each block of terms, all fitted to one sample."""

    def __init__(self, models: Sequence[Model]) -> None:
        self._subjects = [model._subject for model in models]
        self._comparison = Comparison(self._subjects, reorder=False)
        super().__init__(self._comparison._nodes, self._subjects[0].inputs)

    @property
    def models(self) -> list[Model]:
        """The model of each step."""
        return [Model(subject) for subject in self._subjects]

    def comparison(self) -> Comparison:
        """A row for each step, with its change in R², the test of that change, AIC and BIC.

        >>> steps.comparison()["df"]
        [None, 2]
        """
        return self._comparison

    def coefficients(self) -> Table:
        """The models' coefficients side by side.

        >>> last = steps.coefficients()["estimate_2"]
        """
        return self.comparison().coefficients()

    def standardize(
        self, method: Method | None = None, *, interval: BetaInterval | None = None
    ) -> Blocks:
        """The same steps in standard deviations. See `Model.standardize`.

        >>> betas = steps.standardize().coefficients()
        """
        return Blocks([model.standardize(method, interval=interval) for model in self.models])

    def center(self) -> Blocks:
        """The same steps, with numeric predictors measured from their means.

        >>> centred = steps.center().coefficients()
        """
        return Blocks([model.center() for model in self.models])

    def explain(self, *, level: float = 0.95) -> Explanation:
        """What each block adds, and then what the last model's numbers mean.

        >>> words = steps.explain()
        """
        nodes: list[Node] = [
            *self.comparison().explain()._nodes(),
            Heading(f"Model {len(self._subjects)}"),
            *self.models[-1].explain(level=level)._nodes(),
        ]
        return self._subjects[-1].explanation(nodes)

    @known_keywords
    def report(
        self,
        path: str | os.PathLike[str],
        *,
        title: str | None = None,
        level: float = 0.95,
        figures: Figures = True,
        working: bool = False,
        appendix: bool = True,
        anova_type: AnovaType = 2,
        simple_effects: str | None = None,
    ) -> Path:
        """Write a report as .html, .docx, .tex, .md or .xlsx. See `Model.report`.

        >>> path = steps.report("steps.html", figures=False)
        """
        from slopewise.report.composing import Report

        return Report(
            self._subjects,
            title,
            level,
            figures,
            working,
            None,
            None,
            appendix,
            anova_type,
            simple_effects,
        ).write(path)


def blocks(
    blocks: Sequence[str | Sequence[str]],
    data: object,
    family: Family = "gaussian",
    *,
    event: object = None,
    firth: bool = False,
    **options: Unpack[Options],
) -> Blocks:
    """Fit a hierarchical regression, such as `['y ~ a', 'b + c']`, with the keywords of `glm`.

    The first block is a formula, and each later one adds terms. Every step uses the rows that are
    complete for all of them.

    >>> len(sw.blocks(["score ~ hours", "group"], "study.csv").models)
    2
    """
    formulas = cumulative(_texts(blocks))
    wanted, source = opened(formulas[0], data, family, event, firth, options)
    fits = fit_together(wanted, formulas, source)
    designs = (fit.design for fit in fits)
    parts = (
        (
            d.outcome.name,
            d.names,
            [node.text for node in d.offsets],
            [(part.grouping.name, [each.name for each in part.columns]) for part in d.random],
            [each.name for each in d.absorbed],
        )
        for d in designs
    )
    for number, (before, after) in enumerate(pairwise(parts), 2):
        if before == after:
            raise SlopewiseError(
                f"Block {number}, {quoted(blocks[number - 1])}, has no term that is not already in "
                "the model. Leave it out."
            )
    return Blocks([model_of(fit, options, source) for fit in fits])


def _texts(blocks: object) -> list[str]:
    def text(block: object) -> object:
        terms = isinstance(block, list | tuple) and all(isinstance(term, str) for term in block)
        return " + ".join(block) if terms and isinstance(block, list | tuple) else block

    given = list(map(text, blocks)) if isinstance(blocks, list | tuple) else []
    texts = [block for block in given if isinstance(block, str)]
    if len(texts) < max(len(given), 2):
        raise SlopewiseError(
            "blocks() takes a list of two or more blocks: a formula, and then the terms to add at "
            "each step, as in ['y ~ a', 'b + c']."
        )
    return texts
