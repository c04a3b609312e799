"""Assemble a model's explanation, and the one-screen overview around it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from slopewise.analyses.checks.tables import warning_nodes
from slopewise.analyses.coefficients.caution_words import caution_nodes
from slopewise.analyses.coefficients.cautions import about_the_estimates, cautions
from slopewise.analyses.coefficients.estimates import coefficients
from slopewise.analyses.coefficients.grids import overview_grids
from slopewise.analyses.effects.tables import average_effect_nodes
from slopewise.analyses.explain.findings import Effect, Finding
from slopewise.analyses.explain.follow_ups import interactions
from slopewise.analyses.explain.lesson import explain
from slopewise.analyses.explain.words import Narrator
from slopewise.analyses.explain.working import working as work_out
from slopewise.analyses.explain.working_words import working_nodes
from slopewise.analyses.margins.contrast_words import contrast_nodes
from slopewise.analyses.predict.tables import new_source
from slopewise.analyses.slopes.simple import Slopes
from slopewise.analyses.slopes.slope_words import slope_nodes
from slopewise.analyses.slopes.tables import region_nodes
from slopewise.core.errors import SlopewiseError
from slopewise.document.inline import Text
from slopewise.document.nodes import Heading, Node, Paragraph
from slopewise.document.text import joined
from slopewise.inference.units import Scaled, in_standard_units, standardize
from slopewise.results.subject import Subject
from slopewise.results.table import Table
from slopewise.wording import model
from slopewise.wording.outcome import outcome_words

Row = int | Mapping[str, Any] | None


@dataclass(frozen=True)
class Account:
    """The parts of what is said about a model, for the explanation, the overview and reports."""

    subject: Subject
    level: float
    standard: Scaled | None
    """The model in standard units, unless it has none."""

    @classmethod
    def of(cls, subject: Subject, level: float) -> Account:
        scaled = subject.scaled
        if scaled.standardized:
            return cls(subject, level, scaled)
        fit = scaled.fit
        constant = [text for text, spread in fit.spreads.items() if not spread.sd > 0]
        if not fit.design.terms or (fit.design.outcome.name in constant and fit.link.straight):
            return cls(subject, level, None)
        # A constant predictor has no beta, but that should not cost the others theirs.
        return cls(
            subject,
            level,
            standardize(fit, lenient=True) if constant else in_standard_units(scaled),
        )

    def rows(self) -> Text:
        return joined([model.rows_used(self.subject.fit), model.estimation(self.subject.fit)])

    @cached_property
    def findings(self) -> list[Finding]:
        return explain(self.subject.scaled, self.standard, self.level)

    def _spoken_betas(self) -> set[str]:
        effects = (found for found in self.findings if isinstance(found, Effect) and found.standard)
        return {self.subject.fit.design.names[effect.column or 0] for effect in effects}

    def fit(self, tabled: bool = False) -> Text:
        """Standard units are introduced only if a table or a sentence will use them."""
        words, scaled = self.subject.words, self.subject.scaled
        standard = self.standard if tabled or self._spoken_betas() or scaled.standardized else None
        goodness = outcome_words(words, scaled).goodness(
            "It" if self._follows_rows(tabled) else "The model"
        )
        return joined([goodness, model.units(words, scaled, standard)])

    def _follows_rows(self, tabled: bool) -> bool:
        """Whether the sentence before has the model as its subject."""
        fit = self.subject.fit
        return not (tabled or fit.omissions or model.estimation(fit))

    def tables(self) -> list[Node]:
        scaled, standard = self.subject.scaled, self.standard
        betas = coefficients(standard, self.level) if standard else None
        return [
            *overview_grids(
                self.subject.words, scaled, coefficients(scaled, self.level), standard, betas
            )
        ]

    def sentences(self) -> list[Node]:
        subject = self.subject
        nodes = Narrator(subject.words, subject.scaled, self.standard, self.level).nodes(
            self.findings
        )
        nodes += self.interactions()
        if subject.fit.design.has_products:
            nodes += region_nodes(subject, self.level)
        if not subject.fit.link.straight:
            nodes += average_effect_nodes(subject, self.level)
        return nodes

    def interactions(self) -> list[Node]:
        """In the very words and numbers of `slopes()` and `differences()`."""
        words, scaled = self.subject.words, self.subject.scaled
        return [
            node
            for found in interactions(
                Scaled(scaled.fit) if scaled.method == "columns" else scaled, self.level
            )
            for node in (
                slope_nodes(words, found)
                if isinstance(found, Slopes)
                else contrast_nodes(words, found)
            )
        ]

    def cautions(self, tabled: bool = False) -> list[Node]:
        spoken = None if tabled else self._spoken_betas()
        return [
            *caution_nodes(
                self.subject.words, cautions(self.subject.scaled, self.standard, self.level, spoken)
            )
        ]

    def working(self, wanted: bool, row: Row) -> list[Node]:
        if not wanted and row is None:
            return []
        if isinstance(row, bool) or not isinstance(row, Integral | Mapping | None):
            raise SlopewiseError(
                "row= takes a row's number, from 1, or a dict of predictor values."
            )
        fit = self.subject.fit
        found = work_out(fit, self.standard, new_source(row) if isinstance(row, Mapping) else row)
        return list(working_nodes(outcome_words(self.subject.words, Scaled(fit)), found))


def explanation(subject: Subject, level: float, working: bool, row: Row) -> list[Node]:
    account = Account.of(subject, level)
    opening = Paragraph(joined([account.rows(), account.fit()]))
    return [opening, *account.sentences(), *account.cautions(), *account.working(working, row)]


def overview(subject: Subject, level: float, working: bool, row: Row) -> list[Node]:
    account = Account.of(subject, level)
    return [
        Heading(model.title(subject.scaled)),
        Paragraph(account.rows()),
        *account.tables(),
        *([Paragraph(fit)] if (fit := account.fit(tabled=True)) else []),
        *account.sentences(),
        *warning_nodes(subject),
        *account.cautions(tabled=True),
        *account.working(working, row),
    ]


def overview_table(subject: Subject, level: float) -> Table:
    columns = coefficients(subject.scaled, level).columns()
    standard = Account.of(subject, level).standard
    if standard is not None and standard is not subject.scaled:
        betas = coefficients(standard, level)
        slopes = np.arange(len(betas)) >= subject.fit.design.intercept
        found = {
            "": betas.estimate,
            "_low": betas.conf_low,
            "_high": betas.conf_high,
            "_p_value": betas.p_value,
        }
        columns |= {f"beta{end}": np.where(slopes, values, np.nan) for end, values in found.items()}
    return subject.table(columns)


def brief(subject: Subject) -> list[Node]:
    """What a model shows of itself. It leaves out the betas, which cost a pass."""
    scaled, words = subject.scaled, subject.words
    own = coefficients(scaled)
    return [
        Heading(model.title(scaled)),
        *overview_grids(words, scaled, own, None, None),
        Paragraph(
            joined(
                [
                    Account(subject, 0.95, None).rows(),
                    outcome_words(words, scaled).goodness("The model"),
                ]
            )
        ),
        *caution_nodes(words, about_the_estimates(subject.fit, None, own)),
    ]
