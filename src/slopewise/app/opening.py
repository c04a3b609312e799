"""Turn a file into an analysis, or join a saved analysis to its data."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import slopewise as sw
from slopewise.stored import files
from slopewise.stored.description import MARK, VERSION, checked, parsed


def given(path: Path) -> dict[str, Any]:
    """A file that the command named. The answer's `path` is that of the data, if any."""
    if path.suffix.lower() == ".json":
        analysis = files.load(path)
        if "data" not in analysis:
            return {"analysis": analysis, "path": None}
        path = Path(files.beside(path, analysis))
    else:
        analysis = {MARK: VERSION, "data": {"file": path.name}}
    if sha256 := files.fingerprint(str(path)):
        return adopt(analysis, path.name, sha256) | {"path": str(path)}
    if "results" not in analysis:
        raise sw.SlopewiseError(f"There is no file of data at {path.name!r}.")
    return {"analysis": analysis, "path": None, "wanting": True}


def parse(text: str) -> dict[str, Any]:
    return {"analysis": parsed(text)}


def adopt(analysis: object, file: str, sha256: str) -> dict[str, Any]:
    """The same analysis of these data, with a notice if it was saved with others."""
    saved = checked(analysis)
    return {
        "analysis": {**saved, "data": {**saved["data"], "file": file, "sha256": sha256}},
        "notice": files.change_notice(saved, file, sha256),
    }
