"""Which variable leads to which, read from the formulas before any row is."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, islice

from slopewise.core.data import Source
from slopewise.core.errors import SlopewiseError, listed, quoted, unknown
from slopewise.core.frozen import frozen
from slopewise.formula.build import Plan, plan, source_for
from slopewise.formula.design import squeezed
from slopewise.formula.grammar.parser import parse
from slopewise.formula.kinds import kind_of
from slopewise.formula.syntax import Call, Chain, Expression, Name, is_call
from slopewise.models.specification import Specification

MOST_ROUTES = 127
"""As many as seven mediators in series have."""


@frozen
class Graph:
    """The cause is variable 0, and the outcomes of the formulas follow as they were given."""

    nodes: Sequence[Expression]
    order: Sequence[int]
    """The variables, each after all that lead to it."""
    routes: Sequence[tuple[int, ...]]
    """From the cause to the outcome, the shortest first."""


def holds(node: Expression, variable: Expression) -> bool:
    """Whether an expression is computed from all that a variable is."""
    return set(node.variables) >= set(variable.variables)


def ready(wanted: Specification, formulas: Sequence[str], source: Source) -> Source:
    """One view of the data for all the formulas, so that each can read the others' rows."""
    if len(wanted.cluster) > 1:
        raise SlopewiseError(
            "Mediation resamples one kind of cluster, so give cluster= (--cluster) one column."
        )
    parsed = [parse(formula) for formula in formulas]
    if any(_grouped(each.predictors) for each in parsed):
        raise SlopewiseError(
            "Mediation takes no random or absorbed terms (|). For rows in groups, use cluster= "
            "(--cluster)."
        )
    names = [
        n for each in parsed for side in (each.outcome, each.predictors) for n in side.variables
    ]
    for formula in formulas:
        source = source_for(formula, source, wanted.cluster, [*wanted.reserved, *names])
    return source


def _grouped(node: Expression) -> bool:
    """Inside a function, the bar means "or"."""
    barred = isinstance(node, Chain) and "|" in node.operators
    return barred or (not isinstance(node, Call) and any(map(_grouped, node.children)))


def graph_of(wanted: Specification, formulas: Sequence[str], source: Source, x: str) -> Graph:
    plans = [plan(formula, source, wanted.reserved) for formula in formulas]
    for each in plans:
        outcome = each.formula.outcome
        if is_call(outcome, "cbind") or kind_of(outcome, each.variables) == "text":
            raise not_a_scale(outcome, each is plans[-1], "is not numeric")
    nodes = [_cause(x, plans), *(each.formula.outcome for each in plans)]
    _require_distinct(nodes)
    parents = {
        target: [i for i, node in enumerate(nodes) if any(holds(n, node) for n in _used(each))]
        for target, each in enumerate(plans, 1)
    }
    try:
        order = list(TopologicalSorter(parents).static_order())
    except CycleError as error:
        loop = " -> ".join(quoted(nodes[i].text) for i in error.args[1])
        raise SlopewiseError(
            f"The formulas form a loop: {loop}. Paths must run one way, so leave one of these out."
        ) from None
    _require_paths(nodes, parents, order)
    routes = list(islice(_routes(parents, len(plans)), MOST_ROUTES + 2))
    if sum(len(route) > 2 for route in routes) > MOST_ROUTES:
        raise SlopewiseError(
            f"The formulas make more indirect routes than the limit of {MOST_ROUTES}. Use fewer "
            "mediators, or fewer paths between them."
        )
    return Graph(nodes, order, sorted(routes, key=lambda route: (len(route), route)))


def not_a_scale(node: Expression, last: bool, fault: str) -> SlopewiseError:
    return SlopewiseError(
        f"The {'outcome' if last else 'mediator'} {quoted(node.text)} {fault}. An indirect effect "
        "is a product of linear slopes, so the mediators and the outcome must be numbers with "
        "more than two values."
    )


def _used(planned: Plan) -> list[Expression]:
    return [*planned.predictors.values(), *planned.terms.offsets]


def _cause(x: str, plans: Sequence[Plan]) -> Expression:
    """The column, or else the predictor such as `log(x)`, that the user means."""
    columns = {name: Name.of(name) for each in plans for name in each.variables}
    known = {text: node for each in plans for text, node in each.predictors.items()} | columns
    if found := known.get(x) or {squeezed(t): n for t, n in known.items()}.get(squeezed(x)):
        return found
    raise unknown("variable", x, columns, "in the formulas, for x= (--x)")


def _require_distinct(nodes: Sequence[Expression]) -> None:
    for first, second in combinations(nodes, 2):
        if set(first.variables) != set(second.variables):
            continue
        if first is nodes[0]:
            raise SlopewiseError(
                f"{quoted(first.text)} is the cause, so it cannot also be the outcome of a formula."
            )
        raise SlopewiseError(
            f"{quoted(first.text)} is the outcome of two formulas. Give each mediator one, and "
            "then the outcome one."
        )


def _require_paths(
    nodes: Sequence[Expression], parents: dict[int, list[int]], order: Sequence[int]
) -> None:
    last, names = len(parents), [node.text for node in nodes]
    if later := [names[i] for i in parents if last in parents[i]]:
        raise SlopewiseError(
            f"The last formula is taken as the outcome's, but {quoted(names[last])} is a predictor "
            f"of {listed(later)}. Put the outcome's formula last."
        )
    reached, leading = {0}, {last}
    for i in order:
        reached |= {i} if reached.intersection(parents.get(i, ())) else set()
    for i in reversed(order):
        leading.update(parents.get(i, ()) if i in leading else ())
    for i in (i for i in order if 0 < i < last and i not in reached & leading):
        fault, cure = f"it does not lead to {quoted(names[last])}", "it to that formula"
        if i not in reached:
            fault, cure = f"{quoted(names[0])} does not lead to it", "the cause to its formula"
        raise SlopewiseError(
            f"The mediator {quoted(names[i])} is on no path, because {fault}. Add {cure}, or "
            "leave its formula out."
        )


def _routes(parents: dict[int, list[int]], end: int) -> Iterator[tuple[int, ...]]:
    if not end:
        yield (0,)
    for parent in parents.get(end, ()):
        yield from ((*route, end) for route in _routes(parents, parent))
