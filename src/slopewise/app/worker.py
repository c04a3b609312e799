"""The process that does the statistics: a line of JSON in, and a heading and a body out."""

from __future__ import annotations

import json
import os
import signal
import sys
import traceback
from inspect import signature
from pathlib import Path
from typing import Any

import slopewise as sw
from slopewise.app import downloads, inspecting, opening, showing
from slopewise.app.advice import advice_in
from slopewise.stored.description import checked
from slopewise.stored.running import Memory, Runner

_OF_AN_ANALYSIS: dict[str, Any] = {
    "data": inspecting.data,
    "column": inspecting.column,
    "rows": inspecting.rows,
    "result": showing.result,
    "code": downloads.code,
    "report": downloads.report,
    "part": downloads.part,
    "prepared": downloads.prepared,
}
_OTHERS: dict[str, Any] = {"parse": opening.parse, "adopt": opening.adopt, "warm": showing.warm}


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the server, which ends this.
    replies, memory = os.fdopen(os.dup(1), "wb"), Memory()
    os.dup2(2, 1)  # Nothing that a library prints can then get among the replies.
    for line in sys.stdin.buffer:
        status, answer = _reply(json.loads(line), memory)
        kind = "application/octet-stream" if isinstance(answer, bytes) else "application/json"
        body = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        replies.write(f"{status} {kind} {len(body)}\n".encode())
        replies.write(body)
        replies.flush()


def _reply(job: dict[str, Any], memory: Memory) -> tuple[int, object]:
    try:
        match job["job"]:
            case "open":
                return 200, opening.given(Path(job["path"]))
            case "ask":
                return 200, _answer(job["question"], job["body"], job["path"], memory)
        return 200, None
    except sw.SlopewiseError as error:
        return 400, {"error": str(error), "advice": advice_in(str(error))}
    except Exception as error:
        traceback.print_exc()
        cause = type(error).__name__
        return 500, {"error": f"slopewise failed ({cause}). The terminal has the details."}


def _answer(question: str, body: dict[str, Any], path: str | None, memory: Memory) -> object:
    if question in _OF_AN_ANALYSIS:
        description = checked(body.pop("analysis", None))
        if "data" in description and path is None:
            raise sw.SlopewiseError("The data of this analysis are not open. Open their file.")
        if path:
            # Read by its bare name, the file stands in messages and reports as the user knows it.
            os.chdir(Path(path).parent)
        function = _OF_AN_ANALYSIS[question]
        arguments = [Runner(description, path and Path(path).name, memory)]
    elif question in _OTHERS:
        function, arguments = _OTHERS[question], []
    else:
        raise sw.SlopewiseError("There is no such request.")
    try:
        signature(function).bind(*arguments, **body)
    except TypeError as error:
        raise sw.SlopewiseError(f"The request is amiss: {error}.") from None
    return function(*arguments, **body)


if __name__ == "__main__":
    main()
