"""Follow an interaction up with effects at typical values inside the data."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import product

from slopewise.analysis.findings import (
    Among,
    At,
    Comparison,
    Condition,
    Effect,
    Move,
    Probe,
    Step,
)
from slopewise.analysis.grid import at_level, typical_values
from slopewise.analysis.reading import Reading, subject_of
from slopewise.formula.design import Term
from slopewise.formula.syntax import Expression

_MOST_PLACES = 12


def probes(reading: Reading, term: Term) -> Iterator[Probe]:
    """For an interaction that no other contains, one variable's effect at values of the rest."""
    subjects = reading.subjects[term]
    if len(subjects) < 2 or reading.is_curved(term) or len(reading.terms_with(subjects)) > 1:
        return
    moves = [reading.moves(j)[0] for j in term.columns[:_MOST_PLACES]]
    # A slope is easier to follow across groups than a group difference is along a scale.
    steps = [move for move in moves[0] if isinstance(move, Step) and move.kind != "switch"]
    if not (candidates := steps or moves[0]):
        return
    focal = subject_of(candidates[0])
    moderators = [node for text, node in subjects.items() if text != focal]
    distinct: dict[bytes, Move] = {
        move.weights.tobytes() if isinstance(move, Comparison) else b"": move
        for found in moves
        for move in found
        if subject_of(move) == focal
    }
    # With dummies for every level, the coefficients are these slopes already.
    if len(moves[0]) > 1 and (
        places := typical_places(reading, moderators, _MOST_PLACES // len(distinct))
    ):
        averaged = moderators_at_means(reading, [subjects[focal]], list(subjects))
        held = reading.held([*subjects, *map(subject_of, averaged)])
        for move in distinct.values():
            if effects := estimable(reading.effects_at([move], places)):
                yield Probe(effects, averaged, held)


def moderators_at_means(
    reading: Reading, involved: Sequence[Expression], beside: Sequence[str] = ()
) -> list[Condition]:
    """Whatever else changes the effect of the involved variables, at its mean."""
    texts = [node.text for node in involved]
    others = {t: n for term in reading.terms_with(texts) for t, n in reading.subjects[term].items()}
    return reading.at_means(node for text, node in others.items() if text not in (*texts, *beside))


def typical_places(
    reading: Reading, moderators: Sequence[Expression], most: int
) -> list[list[Condition]]:
    """Every combination of the moderators' typical values, or none if there are too many."""
    sizes = [len(f.levels) if (f := reading.design.factors.get(n.text)) else 2 for n in moderators]
    if math.prod(sizes) > most:
        return []
    choices = [_typical(reading, node) for node in moderators]
    return (
        [list(place) for place in product(*choices)] if math.prod(map(len, choices)) <= most else []
    )


def _typical(reading: Reading, node: Expression) -> list[Condition]:
    if factor := reading.design.factors.get(node.text):
        return [Among(factor, at_level(factor, level)) for level in range(len(factor.levels))]
    if node.text in reading.fit.spreads:
        rule, values = typical_values(reading.fit, node)
        spread = reading.fit.spreads[node.text]
    else:
        dials, bases = reading.dials, reading.design.powers.bases.values()
        base = next(base for base in bases if dials.subject(base).text == node.text)
        rule, values = typical_values(reading.fit, base)
        values, spread = sorted(map(dials.of[base.text].solve, values)), dials.spread(base)
        rule = "percentiles" if dials.of[base.text].logged else rule
    if rule == "sd":
        low, mean, high = values
        return [
            At(node, low, spread, "below"),
            At(node, mean, spread, "mean"),
            At(node, high, spread, "above"),
        ]
    return [At(node, value, spread) for value in values]


def estimable(effects: Sequence[Effect]) -> list[Effect]:
    return [effect for effect in effects if not math.isnan(effect.estimate.value)]
