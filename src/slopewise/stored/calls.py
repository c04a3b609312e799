"""The library calls that a description stands for. Running it and writing it out both use these."""

from __future__ import annotations

from inspect import signature
from typing import Any, NamedTuple

import slopewise as sw
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.stored.description import OF_DATA, WITHOUT_DATA, Description, Record, keywords

_CLASSES = {
    "lm_by": "Groups",
    "blocks": "Blocks",
    "mediate": "Mediation",
    "from_summary": "Exercise",
    "power": "PowerAnalysis",
}
_FIRST = ("formula", "blocks", "formulas", "outcome", "kind", "variable", "moderator")
"""Keywords that are given by position, in this order."""


class Invocation(NamedTuple):
    owner: str
    """'sw', 'data', 'model', or 'last' for the last of several models."""
    name: str
    arguments: list[Any]
    keywords: dict[str, Any]


def model_of(description: Description) -> Record:
    if "model" not in description:
        raise SlopewiseError("This analysis has no model yet.")
    model: Record = description["model"]
    return model


def fitting(description: Description, data: object, **instead: object) -> Invocation:
    model = model_of(description)
    given = keywords({**model, **instead})
    arguments = [given.pop(name) for name in _FIRST if name in given]
    if model["call"] not in WITHOUT_DATA:
        arguments.append(data)
    if model["call"] != "power":
        given |= {name: description[name] for name in ("labels", "units") if name in description}
    if "correlations" in given:
        if any(len(each) != 3 for each in given["correlations"]):
            raise SlopewiseError("Each of 'correlations' is two names and a number.")
        given["correlations"] = {(a, b): r for a, b, r in given["correlations"]}
    return Invocation("sw", model["call"], arguments, given)


def scaling(description: Description) -> Invocation | None:
    if (scale := description.get("scale")) is None:
        return None
    if not hasattr(_class_of(description), scale["call"]):
        raise _lacking(description, scale["call"])
    return Invocation("model", scale["call"], [], keywords(scale))


def asking(description: Description, result: Record) -> Invocation:
    """A call that blocks or a mediation lack goes to their last model."""
    name, given = result["call"], keywords(result)
    if name == "plot" and "variables" in given:
        given.setdefault("kind", None)
    arguments = [given.pop(each) for each in _FIRST if each in given]
    arguments += [*given.pop("variables", ()), *given.pop("hypotheses", ())]
    kind: type
    if name in OF_DATA and "data" in description:
        owner, kind = "data", sw.Dataset
    elif hasattr(kind := _class_of(description), name):
        owner = "model"
    elif hasattr(kind, "models") and hasattr(sw.Model, name):
        owner, kind = "last", sw.Model
    elif (name, kind) == ("overview", sw.PowerAnalysis):
        return Invocation("model", "", [], {})
    elif (name, kind) == ("compare", sw.Model):
        return Invocation("sw", name, arguments, {})
    else:
        raise _lacking(description, name)
    taken = signature(getattr(kind, name))
    if "level" in taken.parameters and "level" in description:
        given["level"] = description["level"]
    try:
        taken.bind(None, *arguments, **given)
    except TypeError as error:
        raise SlopewiseError(f"The call {quoted(name)} is amiss: {error}.") from None
    return Invocation(owner, name, arguments, given)


def reporting(description: Description, path: object) -> Invocation | None:
    """None where there is no report, and the results stand in for it."""
    if "model" not in description or not hasattr(_class_of(description), "report"):
        return None
    working = any(result.get("working") for result in description.get("results", ()))
    given = {"level": description.get("level"), "working": working or None}
    return Invocation("model", "report", [path], keywords(given))


def _class_of(description: Description) -> Any:
    return getattr(sw, _CLASSES.get(model_of(description)["call"], "Model"))


def _lacking(description: Description, name: str) -> SlopewiseError:
    return SlopewiseError(f"What {model_of(description)['call']}() makes has no {quoted(name)}.")
