"""What the user takes away. Each file is written under a name of ours, and sent as bytes."""

from __future__ import annotations

from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import slopewise as sw
from slopewise.app.showing import answered
from slopewise.stored.commands import commands
from slopewise.stored.description import Record
from slopewise.stored.python_code import python_code
from slopewise.stored.running import Runner


def code(run: Runner, saved: str) -> dict[str, object]:
    """`saved` is the name that the analysis gets when it is saved."""
    lines = commands(run.description, saved)
    return {"python": python_code(run.description), "commands": lines}


def report(run: Runner, suffix: str) -> bytes:
    return _written(run.report, suffix)


def prepared(run: Runner, suffix: str) -> bytes:
    return _written(run.data().save, suffix)


def part(run: Runner, call: Record, suffix: str) -> bytes:
    """One figure or table."""
    if call.get("call") == "plot":
        return _written(lambda path: answered(run, call, path=path), suffix)
    return _written(answered(run, call).save, suffix)


def _written(write: Callable[[Path], object], suffix: str) -> bytes:
    if not (isinstance(suffix, str) and suffix.startswith(".") and suffix[1:].isalnum()):
        raise sw.SlopewiseError("A format is named by its extension, such as .docx.")
    with TemporaryDirectory() as folder:
        write(path := Path(folder, f"report{suffix}"))
        if len(list(Path(folder).iterdir())) == 1:
            return path.read_bytes()
        return _zipped(Path(folder))


def _zipped(folder: Path) -> bytes:
    """LaTeX and Markdown keep their figures in files of their own."""
    with ZipFile(archive := BytesIO(), "w") as zipped:
        for path in sorted(folder.rglob("*")):
            zipped.write(path, path.relative_to(folder))
    return archive.getvalue()
