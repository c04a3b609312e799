"""The steps from an exercise's figures to its answers, as a student would write them out."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

import numpy as np

from slopewise.analyses.explain.working import Solved
from slopewise.document.inline import Number, Text
from slopewise.document.nodes import Node, Paragraph, Verbatim
from slopewise.document.text import joined, plain, say
from slopewise.models.summaries.bounds import correlation_matrix
from slopewise.models.summaries.deduction import Deduction
from slopewise.models.summaries.quantities import R_SQUARED, SIZE, Equation, Known, Quantity

_LAWS = {
    "scaling": "A beta is its slope in standard units: beta = b × SD(x) / SD(y).",
    "inverse": "A beta is its slope in standard units: beta = b × SD(x) / SD(y).",
    "normal": "A predictor's correlation with the outcome is its own beta, plus each other beta "
    "times its correlation with that predictor.",
    "means": "The line passes through the means: mean(y) = b0 + Σ b × mean(x).",
    "fit": "*R*² is the sum of each beta times its predictor's correlation with the outcome.",
    "z": "A z-score counts SDs from the mean: value = mean + z × SD.",
    "slopes": "The prediction for this case is the intercept plus each slope times its value.",
    "betas": "The predicted z-score for this case is the sum of each beta times its z-score.",
}
_SYMBOLS = {"sd": "SD", "slope": "b", "correlation": "r", "1/sd": "1/SD"}
_WIDTH, _MOST_INVERTED = 84, 8


def operand(value: float) -> Text:
    return ("(", Number(value, "exact"), ")") if value < 0 else (Number(value, "exact"),)


def equation_lines(
    name: str, parts: list[Text], sign: str, result: float | None = None
) -> list[Text]:
    """A sum on as many lines as it needs."""
    first, *rest = [joined(parts[i : i + 4], sign) for i in range(0, len(parts), 4)] or [("0",)]
    lines = [(f"{name} = ", *first), *((" " * len(name) + sign, *line) for line in rest)]
    return [*lines[:-1], lines[-1] + (() if result is None else (" = ", Number(result, "exact")))]


def deduction_nodes(solved: Solved) -> Iterator[Node]:
    writer = _Writer(solved)
    nodes = [*writer.steps(solved.sheet.steps), *writer.overall_test()]
    nodes += writer.steps(solved.for_the_case)
    yield from nodes or [Paragraph(("No other figure follows from those given.",))]


class _Writer:
    """Keeps track of what is known so far, so that no line uses a later result."""

    def __init__(self, solved: Solved) -> None:
        self.model, self.sheet = solved.sheet.model, solved.sheet
        self.known, self.told = dict(solved.start), set[str]()

    def steps(self, steps: Sequence[Deduction]) -> Iterator[Node]:
        """Each rule is stated before its first use."""
        alike = groupby(steps, lambda step: (step.how, [each.law for each in step.equations]))
        for (how, laws), own in alike:
            rules = dict.fromkeys(map(self._rule, laws))
            if new := [say(rule) for rule in rules if rule not in self.told]:
                yield Paragraph(joined(new))
            self.told |= set(rules)
            if how == "alone":
                yield Verbatim([line for step in own for line in self.alone(step)])
            else:
                yield from (node for step in own for node in self.together(step))

    def _rule(self, law: str) -> str:
        alone = law == "normal" and len(self.model.predictors) == 1
        return "With one predictor, beta is the correlation." if alone else _LAWS[law]

    def symbol(self, each: Quantity) -> Text:
        if each.kind in ("intercept", "r_squared"):
            return ("b0" if each.kind == "intercept" else "R²",)
        predicted = "predicted " * (each.kind in ("raw", "z") and each.name == self.model.outcome)
        if each.kind == "raw":
            return (predicted + each.name,)
        names = ", ".join(filter(None, [each.name, each.other]))
        return (f"{predicted}{_SYMBOLS.get(each.kind, each.kind)}({names})",)

    def number(self, each: Quantity) -> Text:
        return operand(self.known[each]) if each in self.known else self.symbol(each)

    def alone(self, step: Deduction) -> list[Text]:
        """The equation turned round for its unknown, in symbols if they fit and then in numbers."""
        [equation], [(unknown, value)] = step.equations, step.found.items()
        name = plain(self.symbol(unknown))
        symbols, sign = _isolated(equation, unknown, self.symbol)
        parts, _ = _isolated(equation, unknown, self.number)
        self.known |= step.found
        formula, result = (name, " = ", *joined(symbols, sign)), (" = ", Number(value, "exact"))
        if len(equation.left) + sum(map(len, equation.right)) == 2:
            return [(*formula, *result)]
        line = (*formula, " = ", *joined(parts, sign), *result)
        if len(plain(line)) <= _WIDTH:
            return [line]
        if len(plain(formula)) > _WIDTH:
            return equation_lines(name, parts, sign, value)
        return [formula, *equation_lines(" " * len(name), parts, sign, value)]

    def together(self, step: Deduction) -> Iterator[Node]:
        lines: list[Text] = []
        for equation in step.equations:
            left, *right = (
                _product(term, self.number) for term in (equation.left, *equation.right)
            )
            lines += equation_lines(plain(left), right, " + ")
        yield Verbatim(lines)
        betas = self.model.each("beta")
        correlations = all(r in self.known for r in self.model.each("correlation"))
        if correlations and set(step.found) == set(betas) and len(betas) <= _MOST_INVERTED:
            yield from self._betas(step.found)
        else:
            lead = "Solved together, these give:"
            if step.how == "root":
                lead = "Together these have several roots. Those that data could give agree on:"
            yield Paragraph((lead,))
            found = step.found.items()
            yield Verbatim([(*self.symbol(q), " = ", Number(v, "exact")) for q, v in found])
        self.known |= step.found

    def _betas(self, found: Known) -> Iterator[Node]:
        matrix = correlation_matrix(self.model, self.known)
        betas, with_y, among = self.model.each("beta"), matrix[0, 1:], matrix[1:, 1:]
        if len(betas) == 2:
            yield Paragraph(("For two predictors the solution is:",))
            template = "{beta} = ({own} - {other} × {r}) / (1 - {r}²) = {value:exact}"
            r, pair = operand(among[0, 1]), list(map(operand, with_y))
            lines = [
                say(template, beta=self.symbol(b), own=own, other=other, r=r, value=found[b])
                for b, own, other in zip(betas, pair, pair[::-1], strict=True)
            ]
        else:
            lead = "Each beta is a row of the inverse of the predictors' correlation matrix, times "
            yield Paragraph((lead + "their correlations with the outcome:",))
            lines = []
            for beta, row in zip(betas, np.linalg.inv(among).round(12), strict=True):
                parts = [
                    joined(map(operand, pair), " × ") for pair in zip(row, with_y, strict=True)
                ]
                lines += equation_lines(plain(self.symbol(beta)), parts, " + ", found[beta])
        yield Verbatim(lines)

    def overall_test(self) -> Iterator[Node]:
        share, k = self.known.get(R_SQUARED, math.nan), len(self.model.predictors)
        n = self.known.get(SIZE, math.nan)
        if not (share < 1 - 1e-10 and (df := n - k - 1) > 0):
            return
        yield Paragraph(
            say("The model leaves *n* - {k:count} - 1 = {df:count} degrees of freedom.", k=k, df=df)
        )
        templates = {
            "F = ({r2:exact} / {k:exact}) / ((1 - {r2:exact}) / {df:exact})": share
            / k
            / (1 - share)
            * df,
            "adjusted R² = 1 - (1 - {r2:exact}) × {total:exact} / {df:exact}": 1
            - (1 - share) * (n - 1) / df,
        }
        fields = {"r2": share, "k": k, "df": df, "total": n - 1}
        yield Verbatim([say(t + " = {x:exact}", x=x, **fields) for t, x in templates.items()])


def _product(factors: Sequence[Quantity], write: Callable[[Quantity], Text]) -> Text:
    return joined(map(write, factors), " × ") or ("1",)


def _isolated(
    equation: Equation, unknown: Quantity, write: Callable[[Quantity], Text]
) -> tuple[list[Text], str]:
    """What the unknown equals, as the parts of a sum and the sign between them."""
    own = next(term for term in (equation.left, *equation.right) if unknown in term)
    others = [term for term in (equation.left, *equation.right) if term is not own]
    sign = " + " if own is equation.left else " - "
    parts = [_product(term, write) for term in others]
    if divisors := [write(each) for each in own if each != unknown]:
        if len(parts) > 1:
            parts = [("(", *parts[0]), *parts[1:-1], (*parts[-1], ")")]
        parts[-1] = joined([parts[-1], *divisors], " / ")
    return parts, sign
