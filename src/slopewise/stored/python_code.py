"""The Python that repeats an analysis."""

from __future__ import annotations

from slopewise.report.reproducing import DATA, call_lines, reading_lines
from slopewise.stored import calls
from slopewise.stored.description import STEPS, Description, Record, keywords

_OWNERS = {"last": "model.models[-1]"}


def python_code(description: Description) -> str:
    lines = ["import slopewise as sw", ""]
    if data := description.get("data"):
        steps = map(_in_order, data.get("steps", ()))
        lines += reading_lines(data["file"], data.get("read", {}), steps)
    if "model" in description:
        lines += _model("model", description)
    figures = 0
    for result in description.get("results", ()):
        call = calls.asking(description, result)
        if call.name == "plot":
            figures += 1
            lines += _lines("", call, path=f"figure-{figures}.png")
        elif call.name == "compare":
            lines += _model("other", description, formula=result["formula"])
            lines.append("print(sw.compare(other, model))")
        else:
            lines += _lines("print(", call, end=")") if call.name else ["print(model)"]
    return "\n".join(lines) + "\n"


def _in_order(step: Record) -> dict[str, object]:
    """With the keywords in the call's order, as a dataset lists them."""
    given = keywords(step)
    names = [name for name in " ".join(STEPS[step["step"]]).split() if name in given]
    return {"step": step["step"]} | {name: given[name] for name in names}


def _model(name: str, description: Description, **instead: object) -> list[str]:
    lines = _lines(f"{name} = ", calls.fitting(description, DATA, **instead))
    if scale := calls.scaling(description):
        lines += _lines(f"{name} = ", scale._replace(owner=name))
    return lines


def _lines(start: str, call: calls.Invocation, end: str = "", **more: object) -> list[str]:
    function = f"{_OWNERS.get(call.owner, call.owner)}.{call.name}"
    *lines, last = call_lines(start + function, call.arguments, call.keywords | more)
    return [*lines, last + end]
