"""The report of a model from summary figures, which has only the parts that they determine."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import field, replace
from functools import partial

import numpy as np

from slopewise.analyses.describe.paper import variables_table
from slopewise.analyses.describe.variables import MOST_CORRELATED, Descriptives
from slopewise.analyses.exercise.account import Answers
from slopewise.analyses.exercise.tables import predictions_table, settled_table
from slopewise.analyses.exercise.words import called, derived_nodes
from slopewise.analyses.explain.account import Account
from slopewise.analyses.terms.anova import type_named
from slopewise.analyses.terms.tables import anova_table
from slopewise.core.frozen import frozen
from slopewise.core.moments import Spread
from slopewise.document.nodes import Document, Heading, Node, Paragraph
from slopewise.document.text import say
from slopewise.models.summaries.bounds import correlation_matrix
from slopewise.models.summaries.completions import Completions
from slopewise.models.summaries.quantities import SIZE, Quantity
from slopewise.report import figure_kinds as kinds
from slopewise.report.composing import Report
from slopewise.report.follow_ups import Probing, or_say_why
from slopewise.report.methods import terms_phrase
from slopewise.report.plotting import figure, scene_of
from slopewise.results.subject import Subject
from slopewise.version import VERSION


@frozen
class ExerciseReport(Report):
    completions: Completions[Subject] = field(kw_only=True)

    def _document(self, name: str, chosen: list[kinds.Choice] | None) -> Document:
        answers = Answers(self.completions, self.level)
        if answers.ordinary:
            return super()._document(name, chosen)
        base, sheet = self.completions.base, self.completions.sheet
        words, outcome = base.words, base.words.name(base.fit.design.outcome.node)
        Probing.of(base, self.level, self.anova_type, self.simple_effects)  # It checks the two.
        method = say(
            "A linear regression of {y} on {x} was derived from summary statistics: {given}. The "
            "analysis was run with slopewise {version}.",
            y=outcome,
            x=terms_phrase(words, base.fit.design.terms),
            given=called(words, (each for each in sheet.given if each != SIZE)),
            version=VERSION,
        )
        sections: dict[str, Sequence[Node]] = {
            "Method": [Paragraph(method)],
            "Results": [
                Paragraph(answers.opening()),
                *answers.findings(),
                *answers.intercept(),
                *derived_nodes(words, sheet),
                *answers.cautions(),
                *answers.left_open(),
            ],
            "Descriptive statistics": self._descriptives(),
            "Coefficients": [replace(answers.grid(), title=f"Regression of {outcome}")],
            "Follow-up analyses": self._term_tests(),
            "Figures": self._determined_figures(chosen),
            "Predictions": self._predictions(),
        }
        nodes = [n for title, own in sections.items() if own for n in (Heading(title), *own)]
        nodes += answers.working(self.working, self.row)
        if self.appendix:
            nodes += [Heading("Appendix: Reproducing this report"), *self._call(name, None)[1:]]
        return Document(nodes, self.title or f"Regression of {outcome}")

    def _descriptives(self) -> Sequence[Node]:
        base, sheet = self.completions.base, self.completions.sheet
        design, known = base.fit.design, sheet.known
        spreads = [
            Spread(known.get(Quantity("mean", n), math.nan), known.get(Quantity("sd", n), math.nan))
            for n in sheet.model.names
        ]
        correlated = any(each.other for each in known) and len(spreads) <= MOST_CORRELATED
        if not correlated and not any(each.kind in ("mean", "sd") for each in known):
            return []
        r = correlation_matrix(sheet.model, known) if correlated else None
        nodes = [design.outcome.node, *design.inputs.values()]
        [grid] = variables_table(base.words, base.fit, Descriptives(nodes, spreads, r, None))
        return [replace(grid, notes=[*grid.notes, ("A dash marks what is not determined.",)])]

    def _term_tests(self) -> list[Node]:
        nodes: list[Node] = []
        if type_named(self.anova_type) != 2:
            with or_say_why(nodes, "the tests of terms"):
                tables = self.completions.map(lambda own: anova_table(own, self.anova_type))
                nodes += settled_table(tables, self.completions.base)._nodes()
        return nodes

    def _determined_figures(self, chosen: list[kinds.Choice] | None) -> list[Node]:
        """A figure that was asked for by name must be drawn or refused."""
        scene = scene_of(Account.of(self.completions.base, self.level))
        nodes: list[Node] = []
        for kind, names in kinds.suitable(scene) if chosen is None else chosen:
            drawn = self.completions.map(
                partial(figure, kind=kind, variables=names, level=self.level)
            )
            if chosen is not None or not drawn.needs():
                nodes.append(drawn.settled(f"the {kind} figure"))
        return nodes

    def _predictions(self) -> Sequence[Node]:
        if self.predict is None:
            return []
        keywords = {"interval": "confidence", "scale": "original", "level": self.level}
        table = predictions_table(self.completions, **{**keywords, **self.predict})
        given = {
            name: [v] * len(table) if np.ndim(v) == 0 else list(v)
            for name, v in self.predict["new"].items()
        }
        return table._after(given)._nodes()
