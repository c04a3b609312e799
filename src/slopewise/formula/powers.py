"""See numeric expressions as products of powers of a few bases.

A base is what standardising turns into a z-score: `x` in `x + I(x^2)`, or `log(x)` in `log(x):z`.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from slopewise.core.frozen import frozen
from slopewise.formula.evaluate import Learned, Scope
from slopewise.formula.kinds import is_constant
from slopewise.formula.syntax import Call, Chain, Expression, Name, Unary, bare

_HIGHEST_POWER = 20


@frozen
class Affine:
    """The value `slope * node + shift`."""

    node: Expression
    slope: float = 1.0
    shift: float = 0.0

    def at(self, value: float) -> float:
        return self.slope * value + self.shift

    def solve(self, result: float) -> float:
        return (result - self.shift) / self.slope


@frozen
class Powers:
    bases: Mapping[str, Expression]
    lines: Mapping[str, tuple[Affine, ...]]
    """Each numeric expression as a product of lines in the bases. A square lists its line twice."""

    def of(self, nodes: Iterable[Expression]) -> list[Affine]:
        return [line for node in nodes for line in self.lines[node.text]]

    def degree(self, nodes: Iterable[Expression]) -> int:
        return len(self.of(nodes))


def find_powers(nodes: Sequence[Expression], learned: Learned) -> Powers:
    if all(isinstance(node, Name) for node in nodes):
        return Powers({n.text: n for n in nodes}, {n.text: (Affine(n),) for n in nodes})
    scope = Scope(learned, None)
    products = {node.text: _product(node, scope) for node in nodes}
    roots = {
        text: {as_line(leaf, scope).node.text for leaf in leaves}
        for text, (_, leaves) in products.items()
    }
    uses = Counter(root for found in roots.values() for root in found)
    for node in nodes:
        # A square or product whose parts appear nowhere else is simply one transformed variable.
        if len(products[node.text][1]) < 2 or all(uses[root] == 1 for root in roots[node.text]):
            products[node.text] = 1.0, [node]
    # The first spelling of a root, such as `scale(x)`, is its base. Plain terms have first say.
    firsts: dict[str, tuple[Expression, Affine]] = {}
    for _, leaves in sorted(products.values(), key=lambda product: len(product[1])):
        for leaf in leaves:
            line = as_line(leaf, scope)
            firsts.setdefault(line.node.text, (leaf, line))

    def in_base(leaf: Expression, times: float) -> Affine:
        line = as_line(leaf, scope)
        base, first = firsts[line.node.text]
        slope = line.slope / first.slope
        return Affine(base, times * slope, times * (line.shift - slope * first.shift))

    lines = {
        text: tuple(in_base(leaf, 1.0 if i else multiple) for i, leaf in enumerate(leaves))
        for text, (multiple, leaves) in products.items()
    }
    return Powers({base.text: base for base, _ in firsts.values()}, lines)


def as_line(node: Expression, scope: Scope) -> Affine:
    """Peel off every shift and change of scale: `I(x / 10 - 2)` is a line in `x`."""
    node = bare(node)
    match node:
        case Call(function="scale" | "center"):
            centre, scale = scope.learned.centre_and_scale(node)
            return _nested(node.argument, 1 / scale, -centre / scale, scope)
        case Call(function="as.numeric") if node.text not in scope.learned.levels:
            return as_line(node.argument, scope)
        case Unary(operator="-", children=[operand]):
            return _nested(operand, -1, 0, scope)
        case Chain(operators=("+" | "-", *_)):
            signs = [1, *(1 if operator == "+" else -1 for operator in node.operators)]
            signed = list(zip(signs, node.children, strict=True))
            varying = [(sign, part) for sign, part in signed if not is_constant(part)]
            if len(varying) == 1:
                shift = sum(s * float(scope.numbers(p)) for s, p in signed if is_constant(p))
                return _nested(varying[0][1], varying[0][0], shift, scope)
        case Chain(operators=("*" | "/", *_)):
            multiple, parts = _multiplied(node, scope)
            if len(parts) == 1 and parts[0] is not node:
                return _nested(parts[0], multiple, 0, scope)
    return Affine(node)


def _nested(node: Expression, slope: float, shift: float, scope: Scope) -> Affine:
    inner = as_line(node, scope)
    return Affine(inner.node, slope * inner.slope, slope * inner.shift + shift)


def _multiplied(node: Chain, scope: Scope) -> tuple[float, list[Expression]]:
    """A product's constant and its varying parts. A ratio of variables is left whole."""
    multiple, parts = 1.0, []
    for operator, part in [("*", node.children[0]), *node.links]:
        if is_constant(part) and (value := float(scope.numbers(part))):
            multiple = multiple * value if operator == "*" else multiple / value
        elif operator == "*" and not is_constant(part):
            parts.append(part)
        else:
            return 1.0, [node]
    return multiple, parts


def _product(node: Expression, scope: Scope) -> tuple[float, list[Expression]]:
    """A constant and the leaves that multiply to make a node."""
    node = bare(node)
    multiple, parts = 1.0, [node]
    match node:
        case Unary(operator="-"):
            multiple, parts = -1.0, [*node.children]
        case Chain(operators=("*" | "/", *_)):
            multiple, parts = _multiplied(node, scope)
        case Chain(operators=("^",), children=(base, exponent)) if is_constant(exponent):
            power = float(scope.numbers(exponent))
            if power in range(1, _HIGHEST_POWER + 1):
                parts = [base] * int(power)
    if parts == [node]:
        return multiple, parts
    leaves: list[Expression] = []
    for part in parts:
        times, more = _product(part, scope)
        multiple, leaves = multiple * times, leaves + more
        if len(leaves) > _HIGHEST_POWER:
            return 1.0, [node]
    return multiple, leaves
