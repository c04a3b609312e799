"""A report: a results section with its method, tables, figures, checks and call."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from slopewise.analyses.checks.gathering import checks_of
from slopewise.analyses.checks.tables import influence_nodes
from slopewise.analyses.checks.words import check_grid, check_sentences
from slopewise.analyses.coefficients.grids import threshold_grids
from slopewise.analyses.compare.sequence import Compared, compare
from slopewise.analyses.compare.view_words import View
from slopewise.analyses.describe import paper as descriptives
from slopewise.analyses.describe.variables import Descriptives, describe
from slopewise.analyses.explain.account import Account, Row
from slopewise.analyses.explain.category_account import account_of
from slopewise.analyses.groups.tables import variance_grids
from slopewise.analyses.predict.tables import prediction_table
from slopewise.core.choices import AnovaType
from slopewise.core.errors import SlopewiseError, one_of
from slopewise.core.frozen import frozen
from slopewise.core.tails import checked_level
from slopewise.document.nodes import (
    Document,
    Figure,
    Grid,
    Heading,
    Node,
    Paragraph,
    UnitSwitch,
    Verbatim,
)
from slopewise.document.text import joined, say
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit
from slopewise.render.layout import in_order
from slopewise.render.saving import DOCUMENT_SUFFIXES, check_destination, save
from slopewise.report import figure_kinds as kinds
from slopewise.report import regression, reproducing, results
from slopewise.report.callouts import callouts
from slopewise.report.follow_ups import Probing, or_say_why
from slopewise.report.methods import methods
from slopewise.report.plotting import scene_of, with_checks
from slopewise.results.subject import Subject
from slopewise.version import VERSION
from slopewise.wording.apa import term_name

Figures = bool | str | Sequence[str | Sequence[str]]
"""Whether to draw those that suit the model, or else kinds, each perhaps with its variables."""

_WITHOUT_FIGURES = (".xlsx", ".txt")
_CALLED_OUT = ("Descriptive statistics", "Coefficients", "Follow-up analyses")
_MOST_ROWS_REFITTED = 50_000
_KNOWN = "Those for simple slopes, means and differences treat the standard units as known."


@frozen
class Report:
    subjects: Sequence[Subject]
    """One for each step. All but the table of steps is about the last."""
    title: str | None
    level: float
    figures: Figures
    working: bool
    row: Row = None
    predict: Mapping[str, Any] | None = None
    appendix: bool = True
    anova_type: AnovaType = 2
    simple_effects: str | None = None

    def write(self, path: str | os.PathLike[str]) -> Path:
        inputs = [file for subject in self.subjects for file in subject.inputs]
        if not isinstance(path, str | os.PathLike):
            raise SlopewiseError("report() takes the path to write, as in report('results.docx').")
        path = check_destination(path, DOCUMENT_SUFFIXES, inputs)
        checked_level(self.level)
        if not isinstance(self.title, str | None):
            raise SlopewiseError("title= takes text.")
        if self.predict is not None and not (
            isinstance(self.predict, Mapping) and isinstance(self.predict.get("new"), Mapping)
        ):
            raise SlopewiseError(
                "predict= takes the keywords of predict(), as in {'new': {'hours': [5, 10]}}."
            )
        for keyword in self.predict or ():
            one_of("keyword of predict=", keyword, ("new", "interval", "scale", "level"))
        chosen = _choices(self.figures)
        drawn = [] if path.suffix.lower() in _WITHOUT_FIGURES else chosen
        document = self._document(path.name, drawn)
        return save(
            document, path, inputs=inputs, standardized=self.subjects[-1].scaled.standardized
        )

    @cached_property
    def _accounts(self) -> list[Account]:
        return [account_of(subject, self.level) for subject in self.subjects]

    @cached_property
    def _original(self) -> list[View]:
        """In the data's own units, centred if the model is."""
        views = []
        for account in self._accounts:
            words, scaled = account.subject.words, account.subject.scaled
            own = Scaled(scaled.fit) if scaled.standardized else scaled
            views.append(View(words, own, self.level, account.standard))
        return views

    @cached_property
    def _standard(self) -> list[View]:
        """Empty if the last step has no standard units. A step with no slopes keeps its own."""
        if self._accounts[-1].standard is None:
            return []
        return [View(v.words, v.standard or v.scaled, self.level) for v in self._original]

    @cached_property
    def _comparison(self) -> Compared | None:
        steps = [Scaled(subject.fit) for subject in self.subjects]
        return compare(steps, reorder=False) if len(steps) > 1 else None

    def _document(self, name: str, chosen: list[kinds.Choice] | None) -> Document:
        subject, account, level = self.subjects[-1], self._accounts[-1], self.level
        words, fit = subject.words, subject.fit
        group = reproducing.group_of(fit)
        probing = Probing.of(subject, level, self.anova_type, self.simple_effects)
        notices = account.notices(tabled=True)
        # A page shows one of the two tables at a time.
        both = self._needs_both or name.lower().endswith(".html")
        figures, checks = self._figures(chosen)
        steps = [each.words for each in self.subjects], [each.scaled for each in self.subjects]
        views = (
            [*self._original[-1:], *self._standard[-1:]]
            if both or self.appendix
            else self._own[-1:]
        )
        with_betas = any(view.scaled.standardized or view.betas for view in views)
        known = probing.found and subject.scaled.interval != "classical"
        intervals = joined([*dict.fromkeys(v.intervals for v in views), _KNOWN if known else None])
        sections: dict[str, Sequence[Node]] = {
            "Method": methods(
                *steps, account.standard if with_betas else None, level, intervals, VERSION, group
            ),
            "Results": [
                *(Paragraph(notice.fact) for notice in account.decisive),
                *self._results(probing),
                *probing.regions,
                # Whoever pastes the results should not have to scroll to learn of a fault.
                *(Paragraph(notice.fact) for notice in notices if notice.warns),
            ],
            "Descriptive statistics": [
                *descriptives.variables_table(words, fit, _described(fit)),
                *descriptives.levels_table(words, fit),
                *probing.cells,
            ],
            "Coefficients": self._switch(self._tables) if both else self._tables(self._own),
            "Follow-up analyses": probing.nodes,
            "Figures": figures,
            "Predictions": self._predictions(),
        }
        if self.appendix:
            advice = [notice.paragraph for notice in (*account.decisive, *notices)]
            sections |= {
                "Appendix A: What the numbers mean": self._switch(
                    partial(self._meaning, tabled=both)
                ),
                "Appendix B: Checks": [*advice, *self._checks(), *checks],
            }
        if not name.lower().endswith(".txt"):  # Plain text numbers nothing.
            tables = {topic.lower(): _count(Grid, sections[topic]) for topic in _CALLED_OUT}
            sections["Results"] = [*sections["Results"], callouts(tables, _count(Figure, figures))]
        nodes = [n for title, own in sections.items() if own for n in (Heading(title), *own)]
        nodes += account.working(self.working, self.row)
        nodes += self._call(name, group) if self.appendix else []
        topic = "hierarchical " * (len(self.subjects) > 1) + self._original[-1].topic
        title = self.title or topic[0].upper() + topic[1:]
        return Document(nodes, title)

    def _switch(self, part: Callable[[Sequence[View]], list[Node]]) -> list[Node]:
        if not self._standard:
            return part(self._original)
        return [UnitSwitch(part(self._original), part(self._standard))]

    def _results(self, probing: Probing) -> Sequence[Node]:
        views, steps = self._own, []
        lead = results.model_paragraph(views[-1])
        if self._comparison is not None:
            steps = [Paragraph(results.steps_paragraph(views, self._comparison))]
            lead = say("The remaining results are those of the final model.")
        always = self.simple_effects is not None
        return [
            *steps,
            *results.term_paragraphs(views[-1], probing, self._accounts[-1], lead, always),
            *(self._accounts[-1].findings() if self.subjects[-1].fit.categories else ()),
            *self._accounts[-1].groups(),
        ]

    @property
    def _own(self) -> list[View]:
        return self._standard if self.subjects[-1].scaled.standardized else self._original

    @property
    def _needs_both(self) -> bool:
        """Whether betas are wanted, and apply elsewhere than the coefficients beside them would."""
        last = self._own[-1]
        return last.standard is not None and last.scaled.fit.link.straight and not last.betas

    def _tables(self, views: Sequence[View]) -> list[Node]:
        last = views[-1]
        cuts = [
            replace(grid, title="Thresholds" + ", in standard units" * last.scaled.standardized)
            for grid in threshold_grids(last.words, last.scaled, self.level)
        ]
        own = variance_grids(replace(self.subjects[-1], scaled=last.scaled))
        if views is self._own:
            cuts += [replace(grid, title="Random effects") for grid in own]
        if self._comparison is None:
            return [regression.regression_table(last), *cuts]
        steps = regression.steps_table(views, self._comparison)
        if views is self._standard and not self.subjects[-1].scaled.standardized:
            return [steps]
        return [steps, regression.regression_table(last, len(views)), *cuts]

    def _meaning(self, views: Sequence[View], tabled: bool) -> list[Node]:
        scaled = views[-1].scaled
        standard = scaled if scaled.standardized else None
        subject = replace(self.subjects[-1], scaled=scaled)
        account = replace(self._accounts[-1], subject=subject, standard=standard)
        return [
            *([Heading(f"In {views[-1].units}", 2)] if self._standard else []),
            *([] if tabled or views is self._own else self._tables(views)),
            Paragraph(account.opening()),
            *account.findings(),
            *account.rows_of_the_table(asides=False),
        ]

    def _figures(self, chosen: list[kinds.Choice] | None) -> tuple[list[Node], list[Node]]:
        """The figures of the results, and those of the checks. They share one sample of cases."""
        scene = scene_of(self._accounts[-1])
        wanted = list(kinds.suitable(scene)) if chosen is None else chosen
        if any(kind == "checks" for kind, _ in wanted):
            scene = with_checks(scene, self.subjects[-1])
        figures: list[Node] = []
        checks: list[Node] = []
        for kind, names in wanted:
            nodes = checks if kind == "checks" else figures
            # A figure that was asked for by name must be drawn or refused.
            with or_say_why(nodes, f"the {kind} figure") if chosen is None else nullcontext():
                nodes.append(kinds.drawn(kind, scene, names))
        return figures, checks

    def _predictions(self) -> Sequence[Node]:
        if self.predict is None:
            return []
        keywords = {
            "interval": "confidence",
            "scale": "original",
            "level": self.level,
            **self.predict,
        }
        table = prediction_table(self.subjects[-1], **keywords)
        size = len(table)
        given = {
            n: [v] * size if np.ndim(v) == 0 else list(v) for n, v in self.predict["new"].items()
        }
        return table._after(given)._nodes()

    def _checks(self) -> list[Node]:
        subject = self.subjects[-1]
        fit = subject.fit
        if fit.sample is None:
            return [Paragraph(("Assumptions cannot be checked from summary statistics.",))]
        checks = checks_of(subject.scaled, self.level).checks
        words = subject.words
        names = {text: words.label(node) for text, node in fit.design.inputs.items()}
        names |= {term.name: term_name(words, term) for term in fit.design.terms}
        labelled = [
            replace(check, term=names.get(check.term or "", check.term)) for check in checks
        ]
        nodes = check_sentences(fit, labelled)
        if fit.n <= _MOST_ROWS_REFITTED:
            with or_say_why(nodes, "the refit without the most influential rows"):
                nodes += influence_nodes(subject, self.level)
        table = replace(check_grid(fit, labelled), title="Checks of assumptions")
        return [*nodes, table] if checks else nodes

    def _call(self, name: str, group: tuple[str, str] | None) -> list[Node]:
        lines = reproducing.script(
            self.subjects,
            group,
            name,
            title=self.title,
            level=None if self.level == 0.95 else self.level,
            figures=None if self.figures is True else self.figures,
            working=self.working or None,
            row=self.row,
            predict=self.predict,
            anova_type=None if self.anova_type == 2 else self.anova_type,
            simple_effects=self.simple_effects,
        )
        return [
            Heading("Appendix C: Reproducing this report"),
            Paragraph(say("Run this in Python, with slopewise {version}.", version=VERSION)),
            Verbatim([(line,) for line in lines]),
        ]


def _count(kind: type, nodes: Sequence[Node]) -> int:
    return sum(isinstance(node, kind) for node in in_order(nodes))


def _choices(figures: Figures) -> list[kinds.Choice] | None:
    """The figures asked for, or None for those that suit the model."""
    if isinstance(figures, bool):
        return None if figures else []
    given = [figures] if isinstance(figures, str) else figures
    if not isinstance(given, list | tuple):
        raise SlopewiseError(
            "figures= takes True, False or a list such as ['forest', ('data', 'hours')]."
        )
    parts = [each if isinstance(each, list | tuple) and each else [each] for each in given]
    return [(kinds.kind_named(kind), names) for kind, *names in parts]


def _described(fit: Fit) -> Descriptives:
    """The tests of correlations take the rows to be independent, so rows in groups get none."""
    found = describe(fit)
    return replace(found, p_values=None) if fit.design.groupings else found
