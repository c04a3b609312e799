"""Work out from the design what each coefficient compares, and where that comparison applies."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from slopewise.analyses.explain.findings import Effect
from slopewise.core.estimates import Estimate, JointTest
from slopewise.formula.design import Column, Contrast, Term
from slopewise.formula.functions import BY_GROUP
from slopewise.formula.syntax import Expression, is_call
from slopewise.inference.conditions import (
    Among,
    At,
    Condition,
    Held,
    Move,
    Versus,
    case_of,
    subject_of,
)
from slopewise.inference.dials import Dials
from slopewise.inference.grid import design_rows
from slopewise.inference.submodels import Submodels
from slopewise.inference.units import Scaled


class Interpreter:
    """Reads the coefficients of one model in one set of units."""

    def __init__(self, scaled: Scaled, level: float) -> None:
        self.scaled, self.level = scaled, level
        self.fit, self.design = scaled.fit, scaled.fit.design
        self.dials = Dials(self.fit)
        kept = self.fit.basis.kept
        intercept = [Term(self.design.names[0], (), range(1))] if self.design.intercept else []
        # A predictor with no coefficient left is as good as absent. An interaction that has none
        # is not: it marks an empty cell, over which nothing can be averaged.
        terms = (*intercept, *self.design.terms)
        self.terms = [t for t in terms if kept[t.columns].any() or len(t.predictors) > 1]
        present = np.zeros(len(kept), bool)
        present[[j for term in self.terms for j in term.columns]] = True
        null_space = self.fit.basis.null_space[:, present[~kept]]
        self.basis = replace(self.fit.basis, null_space=null_space)
        self.entangled = np.count_nonzero(null_space, axis=1) > 0
        self.subjects = {term: self._subjects(term) for term in self.terms}
        self.all_subjects = {k: v for found in self.subjects.values() for k, v in found.items()}
        self.all_subjects |= {node.text: node for node in self.design.offsets}
        self._terms_with, self._users = defaultdict(list), defaultdict(list)
        for node in self.all_subjects.values():
            for name in node.variables:
                self._users[name].append(node)
        for term, subjects in self.subjects.items():
            for text in subjects:
                self._terms_with[text].append(term)

    def _subjects(self, term: Term) -> dict[str, Expression]:
        columns = [self.design.columns[j] for j in (term.columns[0], term.columns[-1])]
        lines = [line for column in columns for line in self.design.powers.of(column.numbers)]
        nodes = [self.dials.subject(line.node) for line in lines]
        nodes += [contrast.factor.node for contrast in columns[0].contrasts]
        return {node.text: node for node in nodes}

    def is_curved(self, term: Term) -> bool:
        lines = self.design.powers.of(self.design.columns[term.columns[0]].numbers)
        return any(line.node.text in self.dials.curved for line in lines)

    def terms_with(self, subjects: Iterable[str]) -> list[Term]:
        wanted = set(subjects)
        candidates = min((self._terms_with[text] for text in wanted), key=len, default=self.terms)
        return [term for term in candidates if wanted <= self.subjects[term].keys()]

    def held(self, involved: Iterable[str]) -> Held:
        others = self.all_subjects.copy()
        for text in involved:
            others.pop(text, None)
        return list(others.values())

    def sharing(self, node: Expression) -> list[Expression]:
        """The other predictors and offsets that cannot stay put when this one moves."""
        others = (other for name in node.variables for other in self._users[name])
        # A variable's parts within and between groups are made so as to move apart.
        tied = (o for o in others if not (is_call(o, *BY_GROUP) or is_call(node, *BY_GROUP)))
        return list({other.text: other for other in tied if other.text != node.text}.values())

    def moves(self, j: int) -> tuple[list[Move], float]:
        """The moves behind a column, and the multiple of its coefficient that they come to."""
        column, times = self.design.columns[j], 1.0
        moves: list[Move] = []
        for line in self.scaled.lines(column):
            # A step is chosen for the variable's own slope, so that all its sentences share it.
            step, change = self.dials.step(line.node, self.scaled, self.own_slope(line.node))
            moves.append(step)
            times *= line.slope * change
        comparisons = [_comparison(contrast) for contrast in column.contrasts if not contrast.dummy]
        return [*moves, *comparisons], times * math.prod(c.multiple for c in comparisons)

    def own_slope(self, base: Expression) -> float:
        """The largest coefficient of a base, per unit of it, in the lowest term that holds it."""
        term = self._terms_with[self.dials.subject(base).text][0]
        lines = self.scaled.lines(self.design.columns[term.columns[0]])
        slope = math.prod(line.slope for line in lines if line.node is base)
        return float(np.abs(self.scaled.basis.values[term.columns]).max() * slope)

    def coefficient(self, term: Term, j: int, estimate: Estimate) -> Effect | None:
        """What a coefficient means, or None if it is no plain comparison."""
        column = self.design.columns[j]
        moves, times = self.moves(j)
        conditions = None if self.entangled[j] else self._conditions(term, column, moves)
        if conditions is None:
            return None
        involved = [*map(subject_of, moves), *map(subject_of, conditions)]
        return Effect(moves, conditions, self.held(involved), estimate.times(times), j)

    def _conditions(
        self, term: Term, column: Column, moves: Sequence[Move]
    ) -> list[Condition] | None:
        """Where every other term that the moves would change is zero."""
        own = [Among(c.factor, c.weights) for c in column.contrasts if c.dummy]
        conditions: dict[str, Condition] = {among.factor.name: among for among in own}
        moved = {subject_of(move) for move in moves}
        settled = moved | conditions.keys()
        for other in self.terms_with(moved):
            if other is term:
                continue
            first = self.design.columns[other.columns[0]]
            lines = self.scaled.lines(first)
            lines = [line for line in lines if self.dials.subject(line.node).text not in moved]
            for line in lines:
                zero = self.dials.zero(line, self.scaled)
                known = zero and conditions.setdefault(zero.node.text, zero)
                if not (zero and isinstance(known, At) and math.isclose(known.value, zero.value)):
                    return None
            if not lines:
                coded = [c.factor for c in first.contrasts if not c.dummy]
                if not (factors := [factor for factor in coded if factor.name not in settled]):
                    return None
                conditions |= {f.name: Among(f, f.coding.hypotheses[0]) for f in factors}
        return list(conditions.values())

    def effects_at(
        self, moves: Sequence[Move], places: Sequence[Sequence[Condition]]
    ) -> list[Effect]:
        """Estimate some moves under each set of conditions, with all else at its mean."""
        corners = list(product(*map(_ends, moves)))
        signs = np.array([math.prod(sign for sign, _, _ in corner) for corner in corners])
        cases = [
            {**case_of(conditions), **{text: value for _, text, value in corner}}
            for conditions in places
            for corner in corners
        ]
        rows = signs @ design_rows(self.fit, cases).reshape(len(places), len(corners), -1)
        unit = self.scaled.outcome
        plus = rows[:, -1] - (0 if moves else unit.centre)
        estimates = self.basis.wald(rows[:, :-1] / unit.scale, self.level, plus / unit.scale)
        return [
            Effect(
                moves, conditions, self.held(map(subject_of, [*moves, *conditions])), estimates[i]
            )
            for i, conditions in enumerate(places)
        ]

    def at_means(self, subjects: Iterable[Expression]) -> list[Condition]:
        """Numeric subjects at their means, and factors averaged over their levels."""
        conditions: dict[str, Condition] = {}
        for node in subjects:
            if factor := self.design.factors.get(node.text):
                size = len(factor.levels)
                conditions[node.text] = Among(factor, np.full(size, 1 / size))
                continue
            for found in self._at_own_means(node):
                spread = self.fit.spreads[found.text]
                conditions[found.text] = At(found, spread.mean, spread, "mean")
        return list(conditions.values())

    def moderators_at_means(self, involved: Sequence[Expression]) -> list[Condition]:
        """Whatever else changes the effect of the involved variables, at its mean."""
        texts = [node.text for node in involved]
        others = {t: n for term in self.terms_with(texts) for t, n in self.subjects[term].items()}
        return self.at_means(node for text, node in others.items() if text not in texts)

    def _at_own_means(self, subject: Expression) -> list[Expression]:
        """A ratio itself, as in centring, and otherwise the inputs."""
        composites = self.design.composites.values()
        ratios = [base for base in composites if self.dials.subject(base).text == subject.text]
        return ratios or list(self.design.inputs_of(subject))

    def joint(self, columns: Sequence[int]) -> JointTest:
        kept = [j for j in columns if self.fit.basis.kept[j]]
        rows = np.zeros((len(kept), len(self.design.columns)))
        rows[range(len(kept)), kept] = 1
        return Submodels(self.fit).test(rows)


def _ends(move: Move) -> list[tuple[int, str, object]]:
    if isinstance(move, Versus):
        even = np.full(len(move.weights), 1 / len(move.weights))
        return [(-1, move.factor.name, even), (1, move.factor.name, even + move.weights)]
    return [(-1, move.node.text, move.start), (1, move.node.text, move.end)]


def _comparison(contrast: Contrast) -> Versus:
    coding = contrast.factor.coding
    factor, weights = contrast.factor, coding.hypotheses[contrast.index + 1]
    if coding.kind == "sum":
        return Versus(factor, weights, "deviation")
    if coding.kind == "polynomial" and len(weights) > 2:
        return Versus(factor, weights, "trend", degree=contrast.index + 1)
    multiple = 1 / float(weights[weights > 0].sum())
    return Versus(factor, weights * multiple, multiple=multiple)
