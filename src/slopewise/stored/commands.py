"""The commands that repeat an analysis: one for each result."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from slopewise.core.pasting import word
from slopewise.stored import calls
from slopewise.stored.description import Description, Record, keywords

_COMMANDS = {
    "overview": "fit",
    "coefficients": "fit",
    "betas": "fit --betas",
    "fit_statistics": "fit --statistics",
    "summary": "fit --summary",
    "variances": "fit --variances",
    "group_effects": "fit --group-effects",
    "thresholds": "fit --thresholds",
    "differences": "means --differences",
    "johnson_neyman": "slopes",
    "marginal_effects": "effects",
    "classification": "effects --classification",
    "observations": "check --observations",
    "leave_one_out": "check --leave-one-out",
    **{name: name for name in ("anova", "importance", "test", "means", "slopes", "predict")},
    **{name: name for name in ("check", "bootstrap", "plot", "compare")},
}
_OWN_COMMANDS = {
    "lm_by": {name: _COMMANDS[name] for name in ("coefficients", "betas", "fit_statistics")}
    | {"failures": "fit --failures"},
    "blocks": {"comparison": "compare", "coefficients": "compare --coefficients"},
    "mediate": {"overview": "mediate", "effects": "mediate", "plot": "mediate"}
    | {name: f"mediate --{name}" for name in ("paths", "index", "sensitivity")},
    "from_summary": {"overview": "convert", "plot": "convert", "predict": "convert"}
    | {"figures": "convert --figures"},
    "power": {"overview": "power", "plot": "power", "curve": "power --curve"},
}
_UNSCALED = ("predict", "importance")
"""These commands take no --standardize, which would change nothing."""
_FLAGS = {"labels": "label", "units": "unit", "variables": "variable", "correlations": "r"}
_FLAGS |= {"moderator": "johnson-neyman", "method": "resample"}
_NEGATIONS = {"weights": "--no-weights", "reml": "--ml"}
_OPERANDS = ("formula", "blocks", "formulas", "outcome", "variable", "hypotheses")


def commands(description: Description, saved: str) -> list[str]:
    """The last runs the file `saved`, and so gives even results that have no command."""
    lines, figures = [], 0
    for result in description.get("results", ()):
        figures += result["call"] == "plot"
        if words := _command(description, result):
            output = ["-o", f"figure-{figures}.png"] * (result["call"] == "plot")
            lines.append(" ".join(["slopewise", *words, *output]))
    return [*lines, "# Or all of it, from the saved analysis:", f"slopewise run {_operand(saved)}"]


def _command(description: Description, result: Record) -> list[str] | None:
    asked, data = calls.asking(description, result), description.get("data")
    file = [_operand(data["file"])] if data else []
    reading = [*_options(data.get("read", {})), *_steps(data.get("steps", ()))] if data else []
    given = keywords(result) | {"level": asked.keywords.get("level")}
    if asked.owner == "data":
        named = given.pop("columns", None) or given.pop("name", ())
        return [asked.name, *file, *map(_operand, _several(named)), *_options(given), *reading]
    model = keywords(calls.model_of(description))
    call = description["model"]["call"]
    if not (command := _OWN_COMMANDS.get(call, _COMMANDS).get(result["call"])):
        return None
    name, *flags = command.split()
    parts = (given, model) if name == "compare" else (model, given)
    operands = [each for own in parts for key in _OPERANDS for each in _several(own.pop(key, ()))]
    if call != "power":
        model |= {key: description.get(key) for key in ("labels", "units")}
    if name not in _UNSCALED and (scale := description.get("scale")):
        flags += [f"--{scale['call']}", *_option("method", scale.get("method"))]
        flags += _option("beta-interval", scale.get("interval"))
    return [name, *file, *map(_operand, operands), *flags, *_options(given | model), *reading]


def _several(value: Any) -> list[Any]:
    return value if isinstance(value, list) else list(value) if value == () else [value]


def _operand(text: str) -> str:
    plain = text.replace(".", "_")
    return text if word(plain) == plain else word(text)


def _options(given: Mapping[str, Any]) -> Iterator[str]:
    for name, value in given.items():
        flag = _FLAGS.get(name, name.replace("_", "-"))
        if value is False and name in _NEGATIONS:
            yield _NEGATIONS[name]
        elif name == "correlations":
            yield from _option(flag, [f"{a}:{b}={r}" for a, b, r in value])
        elif name == "at":
            yield from _option(flag, [f"{k}={_listed(v)}" for k, v in value.items()])
        elif name == "predictors" and isinstance(value, list):
            yield from _option(flag, ",".join(value))
        elif isinstance(value, dict):
            yield from _option(flag, [f"{k}={v}" for k, v in value.items()])
        else:
            yield from _option(flag, value)


def _option(flag: str, value: Any) -> list[str]:
    if value is None or isinstance(value, bool):
        return [f"--{flag}"] * bool(value)
    texts = map(str, _several(value))
    return [f"--{flag}{'=' if text.startswith('-') else ' '}{_operand(text)}" for text in texts]


def _steps(steps: Iterable[Record]) -> Iterator[str]:
    for step in steps:
        own = keywords(step)
        match step["step"]:
            case "filter":
                yield from _option("where", own.pop("condition"))
            case "derive":
                yield from _option("derive", f"{_part(own.pop('name'))} = {own.pop('expression')}")
            case "recode":
                pairs = ", ".join(f"{_part(old)}={_part(new)}" for old, new in own.pop("mapping"))
                yield from _option("recode", f"{_listed(own.pop('column'))}: {pairs}")
            case "score":
                yield from _option("score", f"{_part(own.pop('name'))}={_listed(own.pop('items'))}")
            case "longer":
                yield from _option("longer", _listed(own.pop("columns")))
        for name, value in own.items():
            flag = "score-method" if name == "method" else name.replace("_", "-")
            yield from _option(flag, _listed(value) or None if isinstance(value, list) else value)


def _listed(values: Any) -> str:
    return ",".join(map(_part, _several(values)))


def _part(value: object) -> str:
    """A name or value among others, quoted if it could be taken for a number or a separator."""
    if not isinstance(value, str):
        return "NA" if value is None else str(value)
    if value.replace(":", "_").isidentifier() and value != "NA":
        return value
    mark = next((mark for mark in "\"'" if mark not in value), "`")
    return mark + value + mark
