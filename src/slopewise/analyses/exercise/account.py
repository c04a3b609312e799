"""What is said about a model whose figures leave some means, SDs or correlations open."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from slopewise.analyses.exercise.settling import noise_of, settled_coefficients
from slopewise.analyses.exercise.tables import agreed
from slopewise.analyses.exercise.words import derived_nodes, open_nodes
from slopewise.analyses.explain.account import Account, Row
from slopewise.analyses.explain.tables import brief, explanation, overview
from slopewise.core.estimates import Estimates
from slopewise.core.frozen import frozen
from slopewise.core.moments import Spread
from slopewise.document.inline import Cell, Style, Text
from slopewise.document.nodes import Bullets, Grid, GridColumn, Heading, Node, Paragraph
from slopewise.document.text import joined, say
from slopewise.formula.syntax import Expression
from slopewise.inference.conditions import Step
from slopewise.inference.dials import readable_step
from slopewise.inference.units import Scaled, standardize
from slopewise.models.summaries.completions import Completions
from slopewise.models.summaries.quantities import R_SQUARED, Quantity
from slopewise.results.subject import Subject
from slopewise.wording import apa, model
from slopewise.wording.grids import estimate_columns
from slopewise.wording.outcome import outcome_words
from slopewise.wording.phrases import bracketed, for_move, sentence


@frozen
class Answers:
    subjects: Completions[Subject]
    level: float = 0.95

    @property
    def ordinary(self) -> bool:
        """Whether the fit holds just what the figures say, and so is told as any other fit is."""
        return not (self.subjects.varied or self.subjects.sheet.partly_correlated)

    def page(self, tabled: bool, lesson: bool, working: bool, row: Row) -> list[Node]:
        """The overview if `tabled`, and otherwise the explanation."""
        base = self.subjects.base
        if self.ordinary and tabled:
            nodes = overview(base, self.level, False, None, lesson, False)
        elif self.ordinary:
            nodes = explanation(base, self.level, False, None)
        else:
            nodes = [Heading(model.title(base.scaled))] if tabled else []
            nodes += [Paragraph(self.opening()), *self.findings()]
            nodes += [self.grid()] if tabled else []
            nodes += self.intercept()
        nodes += derived_nodes(base.words, self.subjects.sheet)
        nodes += [] if self.ordinary else [*self.cautions(), *self.left_open()]
        return [*nodes, *self.working(working, row)]

    def brief(self) -> list[Node]:
        base = self.subjects.base
        if self.ordinary:
            return brief(base)
        title = Heading(model.title(base.scaled))
        return [title, self.grid(), Paragraph(self.opening()), *self.left_open()]

    def working(self, wanted: bool, row: Row) -> list[Node]:
        """It is read from the worksheet, and so has no stand-ins."""
        return Account.of(self.subjects.base, self.level).working(wanted, row)

    @cached_property
    def _original(self) -> Completions[Scaled]:
        """Centred, if the model is."""
        return self.subjects.map(lambda s: Scaled(s.fit) if s.scaled.standardized else s.scaled)

    @cached_property
    def _standard(self) -> Completions[Scaled]:
        own = self.subjects.base.scaled
        interval = own.interval if own.standardized else None
        return self.subjects.map(lambda subject: standardize(subject.fit, None, interval))

    @cached_property
    def _slopes(self) -> Estimates:
        return settled_coefficients(self._original, self.level)

    @cached_property
    def _betas(self) -> Estimates:
        return settled_coefficients(self._standard, self.level)

    @property
    def _predictors(self) -> list[Expression]:
        return list(self.subjects.base.fit.design.inputs.values())

    def _sd(self, node: Expression) -> float:
        return self.subjects.sheet.known.get(Quantity("sd", node.variables[0]), math.nan)

    def opening(self) -> Text:
        base = self.subjects.base
        fitted = (
            R_SQUARED in self.subjects.sheet.known or not self.subjects.sheet.missing_correlations
        )
        goodness = outcome_words(base.words, base.scaled).goodness("It", brief=True)
        return joined([model.rows_used(base.fit), goodness if fitted else None])

    def findings(self) -> list[Node]:
        texts: list[Text] = []
        spelt = False
        for j, node in enumerate(self._predictors, 1):
            raw, standard = self._slope(j, node), self._beta(j, node, spelt)
            spelt = spelt or bool(standard)
            if standard and self.subjects.base.scaled.standardized:
                raw = ()
            name = self.subjects.base.words.name(node)
            unknown = say("The figures determine neither the slope of {x} nor its beta.", x=name)
            texts.append(joined([raw, standard]) or unknown)
        if len(texts) == 1:
            return [Paragraph(texts[0])]
        return [Paragraph(("With the other predictors held constant:",)), Bullets(texts)]

    def _slope(self, j: int, node: Expression) -> Text:
        if math.isnan((slope := self._slopes[j]).value):
            return ()
        words, nan = self.subjects.base.words, math.nan
        size = readable_step(Spread(nan, self._sd(node)), abs(slope.value))
        claim = outcome_words(words, self._original.base).claim(slope.times(size))
        return sentence(for_move(words, Step(node, "add", nan, nan, size)), claim)

    def _beta(self, j: int, node: Expression, spelt: bool) -> Text:
        if math.isnan((beta := self._betas[j]).value):
            return ()
        words, sd = self.subjects.base.words, self._sd(node)
        move = say(
            "for one {sd} more of {name}{size}",
            sd="SD" if spelt else "standard deviation (SD)",
            name=words.name(node),
            size=bracketed(None if math.isnan(sd) else words.amount(node, sd, "value")),
        )
        return sentence(move, outcome_words(words, self._standard.base).claim(beta))

    def intercept(self) -> list[Node]:
        base, value = self.subjects.base, self._slopes[0].value
        if math.isnan(value) or base.scaled.standardized:
            return []
        text = say(
            "The intercept, {value}, is the predicted {y} where {which} {where}.",
            value=value,
            y=base.words.name(base.fit.design.outcome.node),
            which="every predictor" if len(self._predictors) > 1 else "the predictor",
            where="is at its mean" if base.scaled.centred else "is 0",
        )
        return [Paragraph(text)]

    def grid(self) -> Grid:
        """What is known of each coefficient, in the model's own units and as a beta."""
        base, scaled = self.subjects.base, self.subjects.base.scaled
        words, betas = base.words, self._betas
        own = settled_coefficients(self.subjects.map(lambda s: s.scaled), self.level)
        columns = [GridColumn(("Term",), list(map(words.term, words.design.columns)), "left")]
        notes: list[Cell] = [model.standardising(scaled) if scaled.standardized else None]
        if not np.isnan(own.estimate).all():
            symbol = ("beta",) if scaled.standardized else apa.B
            style: Style = "fixed" if scaled.standardized else "estimate"
            columns += apa.sized(symbol, own, style, errors=not scaled.standardized)
        if not scaled.standardized and not np.isnan(betas.estimate[1:]).all():
            shown = estimate_columns(("beta",), betas, "fixed", skip=1)
            columns += shown[:1] if len(columns) > 1 else shown
            notes.append("Betas are in standard deviations.")
        if scaled.standardized or np.isnan(own.estimate).all():
            notes.append(
                model.beta_interval_note(scaled if scaled.standardized else self._standard.base)
            )
        columns += apa.tested(own)
        if math.isnan(own[0].value) or (scaled.standardized and not own[0].value):
            columns = [replace(column, cells=column.cells[1:]) for column in columns]
        return Grid(columns, notes=[text] if (text := joined(notes)) else [])

    def cautions(self) -> list[Node]:
        def of(subject: Subject) -> Sequence[Node]:
            return [each.paragraph for each in Account.of(subject, self.level).notices(tabled=True)]

        return agreed(self.subjects.map(of))

    def left_open(self) -> list[Node]:
        noise = noise_of(self.subjects.base.fit)

        def needs(models: Completions[Scaled], rows: slice) -> list[Quantity]:
            return models.map(lambda scaled: scaled.basis.values[rows]).needs(noise)

        def topic(noun: str, found: Estimates) -> str:
            missing = np.isnan(found.estimate[1:])
            return f"the {'' if missing.all() else 'other '}{noun}{'s' * int(missing.sum() > 1)}"

        sheet = self.subjects.sheet
        topics = {
            topic("beta", self._betas): needs(self._standard, slice(1, None)),
            topic("slope", self._slopes): needs(self._original, slice(1, None)),
            "the intercept": needs(self._original, slice(1)),
            "R²": [] if R_SQUARED in sheet.known else sheet.missing_correlations,
            "tests and intervals of slopes": sheet.for_tests,
        }
        return open_nodes(self.subjects.base.words, topics)
