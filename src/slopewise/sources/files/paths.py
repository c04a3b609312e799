"""Find the files that a path stands for: one, a folder's, a glob's, or standard input."""

from __future__ import annotations

import glob
import os
import re
import shutil
import sys
from contextlib import ExitStack
from fnmatch import fnmatch
from pathlib import Path
from typing import IO

from slopewise.core import scratch
from slopewise.core.errors import SlopewiseError, nearest, quoted, visible
from slopewise.sources.files.formats import by_name
from slopewise.sources.files.input_file import InputFile, quoted_path

WILDCARD = re.compile(r"[*?\[]")


def input_files(origin: str) -> list[InputFile]:
    if origin == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise SlopewiseError("'-' reads standard input, but nothing is piped in. Name a file.")
        return [_spooled(sys.stdin.buffer, "standard input")]
    if "://" in origin:
        raise SlopewiseError(
            f"{quoted(origin)} is an address. Download the file, and give its path."
        )
    if not origin or "\0" in origin:
        raise SlopewiseError(f"{quoted(origin)} is not a path. Name a file.")
    path = expanded(origin)
    try:
        if path.is_file():
            return [InputFile.at(path, origin)]
        if path.exists() and not path.is_dir():
            with path.open("rb") as pipe:
                return [_spooled(pipe, origin)]
        return [InputFile.at(file, str(file)) for file in sorted(_parts(path), key=_natural_order)]
    except OSError as error:
        raise SlopewiseError(f"{quoted(origin)} cannot be read: {error.strerror}.") from None


def files_named(origin: str) -> list[Path]:
    """The files that `input_files` would open, found without reading any or raising its errors."""
    path = expanded(origin)
    try:
        return [path] if path.is_file() else _parts(path)
    except (OSError, ValueError):
        return []


def expanded(origin: str) -> Path:
    return Path(os.path.expanduser(origin))  # noqa: PTH111 (this one never raises)


def would_read(origin: Path, file: Path) -> bool:
    """Whether a folder or a pattern would take in a file that is yet to be written."""
    if origin.is_dir():
        folder, file = origin.resolve(), file.parent.resolve() / file.name
        beside_data = file.suffix.lower() == ".txt" and _in_folder(folder)[0].suffix != ".txt"
        return file.is_relative_to(folder) and _is_data(file, folder) and not beside_data
    if origin.exists() or not WILDCARD.search(str(origin)):
        return False
    pattern, name = os.path.realpath(origin), os.path.realpath(file)
    if "**" in pattern:
        return fnmatch(name, pattern.replace(f"**{os.sep}", "*"))
    return Path(name).match(pattern)


def _parts(path: Path) -> list[Path]:
    return _in_folder(path) if path.is_dir() else _matching(path)


def _spooled(stream: IO[bytes], name: str) -> InputFile:
    """A pipe can be read only once and a fit may need several passes, so copy it to disk."""
    import tempfile

    try:
        with ExitStack() as undo:
            path, copy = scratch.create(Path(tempfile.gettempdir()))
            undo.callback(scratch.remove, path)
            with copy:
                shutil.copyfileobj(stream, copy)
            undo.pop_all()
    except OSError as error:
        raise SlopewiseError(
            f"A temporary copy of {visible(name)} could not be made: {error.strerror}. Set TMPDIR "
            "to a folder with room, or name a file instead of piping it."
        ) from None
    scratch.piped.append(path)
    return InputFile.at(path, name)


def _in_folder(folder: Path) -> list[Path]:
    """The data files at any depth, without hidden files and markers such as _SUCCESS."""
    found = [path for path in folder.rglob("*") if _is_data(path, folder) and path.is_file()]
    # Beside other data files, a .txt is a README or a log.
    found = [path for path in found if path.suffix.lower() != ".txt"] or found
    if not found:
        raise SlopewiseError(
            f"The folder {quoted_path(folder)} holds no CSV, Parquet or Arrow files."
        )
    return found


def _is_data(path: Path, folder: Path) -> bool:
    known = by_name(path.name)
    hidden = any(name.startswith((".", "_")) for name in path.relative_to(folder).parts)
    return known is not None and known.key in ("text", "parquet", "arrow") and not hidden


def _matching(pattern: Path) -> list[Path]:
    if not WILDCARD.search(str(pattern)):
        raise _not_found(pattern)
    matches = map(Path, glob.glob(str(pattern), recursive=True))  # noqa: PTH207 (may be absolute)
    # Markers such as _SUCCESS are not data.
    found = [m for m in matches if m.is_file() and (by_name(m.name) or m.name[0] != "_")]
    if not found:
        raise SlopewiseError(f"There is no file that matches {quoted_path(pattern)}.")
    return found


def _not_found(path: Path) -> SlopewiseError:
    beside = [entry.name for entry in path.parent.iterdir()] if path.parent.is_dir() else []
    near = nearest(path.name, beside)
    hint = f" Did you mean {near!r}?" if near else ""
    return SlopewiseError(f"There is no file {quoted_path(path)}.{hint}")


def _natural_order(path: Path) -> list[str | int]:
    """part2 comes before part10."""
    return [int(p) if i % 2 else p for i, p in enumerate(re.split(r"([0-9]+)", str(path)))]
