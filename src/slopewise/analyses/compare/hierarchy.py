"""Fit a series of models to one sample, with as few passes over it as they allow."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from slopewise.core.data import Source
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.formula.build import Choices, Plan, plan
from slopewise.formula.design import Column, Design, Term
from slopewise.formula.grammar.bars import with_terms
from slopewise.formula.grammar.parser import parse
from slopewise.models.fit import Fit
from slopewise.models.fitting import finished, fit_model
from slopewise.models.specification import Specification

_UPDATE = re.compile(r"\s*(?:\.?\s*~\s*(?:\.\s*(?=[-+]))?)?\s*\+?\s*")
_WHOLE_FORMULA = re.compile(r"(?:`[^`]*`|[^`\"'~])+~")


def cumulative(blocks: Sequence[str]) -> list[str]:
    """The formula of each step. A later block is terms to add, or a whole formula."""
    formulas = [blocks[0]]
    parse(blocks[0])
    for number, block in enumerate(blocks[1:], 2):
        terms = _UPDATE.sub("", block, count=1).strip()
        if not terms:
            raise SlopewiseError(f"Block {number} is empty. Give its terms, as in 'b + c'.")
        more = terms if terms.startswith("-") else f"+ {terms}"
        formulas.append(terms if _WHOLE_FORMULA.match(terms) else with_terms(formulas[-1], more))
    return formulas


def fit_together(wanted: Specification, formulas: Sequence[str], source: Source) -> list[Fit]:
    """Fit each formula, with the options of `wanted`, to the rows that are complete for all."""
    # A large file types only the columns that it is told of, so the widest formula goes first.
    plans = [plan(formula, source, wanted.reserved) for formula in reversed(formulas)][::-1]
    _check_options(wanted, plans)
    everything = tuple(dict.fromkeys(name for each in plans for name in each.variables))
    specifications = [_for(wanted, each, everything) for each in plans]
    last = fit_model(specifications[-1], source)
    earlier = zip(specifications[:-1], plans, strict=False)
    return [*(_part(last, own, each) or fit_model(own, source) for own, each in earlier), last]


def _mentions(planned: Plan, name: object) -> bool:
    nodes = (planned.formula.outcome, *planned.predictors.values())
    names = (text for node in nodes for text in (node.text, *node.variables))
    return str(name).casefold() in map(str.casefold, names)


def _check_options(wanted: Specification, plans: Sequence[Plan]) -> None:
    for option in ("coding", "reference"):
        for name in getattr(wanted.choices, option):
            if not any(_mentions(each, name) for each in plans):
                raise SlopewiseError(f"{option}= names {quoted(name)}, which is in no model.")


def _for(wanted: Specification, planned: Plan, everything: tuple[str, ...]) -> Specification:
    """One model's specification, with only the codings of its own factors."""

    def own(given: Mapping[str, Any]) -> dict[str, Any]:
        return {name: choice for name, choice in given.items() if _mentions(planned, name)}

    choices = Choices(
        own(wanted.choices.coding), own(wanted.choices.reference), wanted.choices.event
    )
    also = tuple(name for name in everything if name not in planned.variables)
    return replace(wanted, formula=planned.formula.text, choices=choices, also_complete=also)


def _part(whole: Fit, wanted: Specification, planned: Plan) -> Fit | None:
    """A model whose columns are among those of a fit, if that fit's kind can take them from it."""
    own = replace(
        whole.specification,
        formula=wanted.formula,
        choices=wanted.choices,
        also_complete=wanted.also_complete,
    )
    design = _design_within(whole.design, planned)
    return finished(fit) if design and (fit := whole.part(own, design)) else None


def _design_within(whole: Design, planned: Plan) -> Design | None:
    """The design of a plan, if it is certain to be some of the terms of `whole` as they are."""
    wanted, by_name = planned.terms, {term.name: term for term in whole.terms}
    names = [":".join(node.text for node in term) for term in wanted.terms]
    sets = {frozenset(node.text for node in term) for term in wanted.terms} | {frozenset[str]()}
    # A factor is coded by whether its margin is in the model, which a later block could change.
    margins = {term - {name} for term in sets for name in term & whole.factors.keys()}
    if not (
        wanted.intercept
        and not (planned.groups or whole.groupings)
        and whole.intercept
        and planned.formula.outcome.text == whole.outcome.name
        and [node.text for node in wanted.offsets] == [node.text for node in whole.offsets]
        and by_name.keys() >= set(names)
        and margins <= sets
        and not any(c.dummy for n in names for c in whole.columns[by_name[n].columns[0]].contrasts)
    ):
        return None
    columns: list[Column] = [whole.columns[0]]
    terms: list[Term] = []
    for term in map(by_name.__getitem__, names):
        terms.append(replace(term, columns=range(len(columns), len(columns) + len(term.columns))))
        columns += [whole.columns[j] for j in term.columns]
    return replace(
        whole,
        formula=planned.formula.text,
        terms=tuple(terms),
        columns=tuple(columns),
        factors={name: whole.factors[name] for name in planned.predictors if name in whole.factors},
        learned=replace(whole.learned, variables=planned.variables),
        idle_powers=wanted.idle_powers,
    )
