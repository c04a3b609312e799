"""Worked arithmetic, as a student would write it out."""

from __future__ import annotations

import math
from collections.abc import Iterator

from slopewise.analyses.explain.deduction_words import deduction_nodes, equation_lines, operand
from slopewise.analyses.explain.working import GROUP_EFFECT, BetaSum, Product, Solved, Sum, Working
from slopewise.document.inline import Number, Text
from slopewise.document.nodes import Heading, Node, Paragraph, Verbatim
from slopewise.document.text import joined, say
from slopewise.formula.design import INTERCEPT
from slopewise.wording.outcome import OutcomeWords


def working_nodes(outcome: OutcomeWords, working: Working | Solved) -> Iterator[Node]:
    yield Heading("Working", 2)
    if isinstance(working, Solved):
        yield from deduction_nodes(working)
        return
    if working.betas:
        divided = " / s_y" if any(beta.outcome_scale != 1 for beta in working.betas) else ""
        rule = say(
            "Each beta is its slope in standard units: beta = b × s_x{divided}.", divided=divided
        )
        notes = [
            "Here b comes from the fit with centred predictors, and a product takes the SD of each "
            "part."
            if working.centred
            else None,
            "A factor is not scaled, so it has no s_x."
            if any(not beta.scales for beta in working.betas)
            else None,
        ]
        yield Paragraph(joined([rule, *notes]))
        yield Verbatim([_beta_line(beta) for beta in working.betas])
    if means := working.means:
        yield Paragraph(
            say("The residuals average zero, so b0 = mean(y) - Σ b × mean(its column).")
        )
        parts = [(_exact(means.observed),), *(_times(product) for product in means.products)]
        parts += [operand(means.offset)] if means.offset else []
        yield Verbatim(equation_lines("b0", parts, " - ", means.observed - means.total))
    case = "this case" if working.row is None else say("row {row:count}", row=working.row)
    if working.original:
        shape = (
            "intercept + each term"
            + " + its groups' own effect"
            * any(each.name == GROUP_EFFECT for each in working.original.products)
            + " + offset" * bool(working.original.offset)
            + ("" if working.row is None or outcome.link_scale else " + residual")
        )
        yield Paragraph(say("For {case}, in original units: {shape}.", case=case, shape=shape))
        lines = _rebuilt(working.original)
        if working.etas:
            named = zip(outcome.etas, working.etas, strict=True)
            lines = [
                line
                for name, eta in named
                for line in _terms(f"{outcome.link_scale} of {name}", eta)
            ]
            lines += outcome.from_etas([eta.total for eta in working.etas], working.chances)
        elif outcome.link_scale:
            lines = [
                *_terms(outcome.link_scale, working.original),
                *outcome.from_eta(working.original.total),
            ]
        yield Verbatim(lines)
    if working.standard:
        yield Paragraph(
            say("For {case}, in standard units: z = (value - centre) / scale.", case=case)
        )
        yield Verbatim([*(_z_line(*z) for z in working.z_scores), *_rebuilt(working.standard)])


def _exact(value: float) -> Number:
    return Number(value, "exact")


def _times(product: Product) -> Text:
    if product.name in (INTERCEPT, GROUP_EFFECT):
        return (
            (_exact(product.coefficient),)
            if product.name == INTERCEPT
            else operand(product.coefficient)
        )
    return joined([operand(product.coefficient), operand(product.value)], " × ")


def _beta_line(beta: BetaSum) -> Text:
    product = joined([(_exact(beta.b),), *map(operand, beta.scales)], " × ")
    divisor = (" / ", _exact(beta.outcome_scale)) if beta.outcome_scale != 1 else ()
    return (f"{beta.name}: ", *product, *divisor, " = ", _exact(beta.beta))


def _z_line(name: str, value: float, centre: float, scale: float) -> Text:
    template = "z({name}) = ({value:exact} - {centre}) / {scale:exact} = {z:exact}"
    return say(
        template,
        name=name,
        value=value,
        centre=operand(centre),
        scale=scale,
        z=(value - centre) / scale,
    )


def _terms(name: str, case: Sum) -> list[Text]:
    # Dummies that are 0 would only lengthen the line.
    shown = [p for p in case.products if p.value or len(case.products) <= 8] or case.products[:1]
    parts = [*map(_times, shown), *([operand(case.offset)] if case.offset else [])]
    return equation_lines(name, parts, " + ", case.total)


def _rebuilt(case: Sum) -> list[Text]:
    lines = _terms("predicted", case)
    if not math.isnan(case.observed):
        residual = case.observed - case.total
        template = "observed = {predicted:exact} + {residual} (the residual) = {observed:exact}"
        lines.append(
            say(template, predicted=case.total, residual=operand(residual), observed=case.observed)
        )
    return lines
