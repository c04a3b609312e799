"""The library's results, as the page shows them."""

from __future__ import annotations

import re
from base64 import b64encode
from html import escape
from io import BytesIO
from typing import Any

import slopewise as sw
from slopewise.app.advice import advice_in_html
from slopewise.stored.description import Record, checked
from slopewise.stored.running import Runner

# The page's policy forbids styles in markup. Users' text is escaped, so it cannot match.
_STYLES = re.compile(r'(?<=<table) style="[^"]*"')


def shown(text: sw.Explanation | sw.Summary) -> dict[str, Any]:
    if isinstance(text, str):
        return {"html": f'<div class="slopewise"><pre>{escape(text)}</pre></div>', "advice": []}
    html = _STYLES.sub("", text.to_html())
    return {"html": html, "advice": advice_in_html(html)}


def answered(run: Runner, call: Record, **more: object) -> Any:
    checked({**run.description, "results": [call]})
    return run.answer(call, **more)


def result(run: Runner, call: Record) -> dict[str, Any]:
    answer = answered(run, call)
    return _drawn(answer) if call["call"] == "plot" else shown(answer)


def _drawn(plot: sw.Plot) -> dict[str, Any]:
    plot.savefig(picture := BytesIO(), format="svg", dpi=160)
    source = "data:image/svg+xml;base64," + b64encode(picture.getvalue()).decode()
    return {"source": source, "caption": plot.caption, "note": plot.note, "alt": plot.alt}


def warm() -> None:
    """Load what a first model needs, while the user is still choosing."""
    data = {"y": [1, 3, 2, 5, 4, 7], "a": [1, 2, 3, 4, 5, 6], "b": [2, 1, 4, 4, 1, 3]}
    for formula in "y ~ a", "y ~ a + b":
        shown((model := sw.lm(formula, data)).overview())
        _drawn(model.plot())
