"""The probing that a model's terms call for."""

from __future__ import annotations

import math
from collections.abc import Sequence

from slopewise.core.frozen import frozen
from slopewise.formula.design import Design, Factor, Term, node_of
from slopewise.inference.grid import follows_inputs
from slopewise.inference.places import Predictor, predictors_by_term
from slopewise.models.fit import Fit


@frozen
class Question:
    """The slope of a scale, or the means of any other predictor, at values of its moderators."""

    term: Term
    focal: Predictor
    moderators: Sequence[Predictor]
    slopes: bool

    @property
    def texts(self) -> list[str]:
        return [node_of(predictor).text for predictor in (self.focal, *self.moderators)]

    @property
    def sizes(self) -> list[int]:
        """About how many levels or values the focus, and then each moderator, is taken at."""
        return [
            len(p.levels) if isinstance(p, Factor) else 3 for p in (self.focal, *self.moderators)
        ]

    @property
    def rows(self) -> int:
        """About how many slopes or differences answer it."""
        return (1 if self.slopes else math.comb(self.sizes[0], 2)) * math.prod(self.sizes[1:])


def is_scale(fit: Fit, predictor: Predictor) -> bool:
    """Whether a predictor is a number with more than two values."""
    if isinstance(predictor, Factor):
        return False
    spread = fit.spreads[predictor.text]
    return spread.sd > 0 and not spread.two_valued


def is_crossed(design: Design) -> bool:
    """Whether some coefficient applies at just one value of another predictor, or of its own."""
    return design.has_products or any(len(term.predictors) > 1 for term in design.terms)


def predictors(fit: Fit) -> dict[str, Predictor]:
    """The factors and numeric inputs that vary and can be set freely, in the terms' order."""
    design = fit.design
    return {
        text: found
        for term in predictors_by_term(design)
        for text, found in term.items()
        if (
            not follows_inputs(found, design)
            if isinstance(found, Factor)
            else fit.spreads[text].sd > 0
        )
    }


def outermost(design: Design) -> list[Term]:
    """The terms that no interaction contains. Of several in one variable, the last stands."""
    sets = [frozenset(term) for term in predictors_by_term(design)]
    last = dict(zip(sets, design.terms, strict=True))
    wider = [own for own in last if len(own) > 1]
    return [term for own, term in last.items() if not any(own < other for other in wider)]


def questions(fit: Fit, chosen: str | None = None) -> list[Question]:
    """One for each outermost interaction, and then one for each factor that is in none.

    The focus is the predictor whose text is `chosen`, and otherwise the first scale or factor.
    """
    design, free, found = fit.design, predictors(fit), []
    by_term = dict(zip(design.terms, predictors_by_term(design), strict=True))
    for term in outermost(design):
        own = [predictor for text, predictor in by_term[term].items() if text in free]
        scales = [predictor for predictor in own if is_scale(fit, predictor)]
        product = len(term.predictors) > 1 or (
            design.powers.degree(design.columns[term.columns[0]].numbers) > 1
        )
        # A part that cannot be set freely would leave the question about another term.
        whole = len(own) == len(by_term[term])
        if whole and (product if len(own) > 1 else isinstance(own[0], Factor)):
            focal = next((p for p in own if node_of(p).text == chosen), (scales or own)[0])
            others = [p for p in own if p is not focal]
            found.append(Question(term, focal, others, is_scale(fit, focal)))
    return sorted(found, key=lambda question: not question.moderators)
