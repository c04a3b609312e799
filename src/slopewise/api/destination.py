"""Refuse a place to save before the work is done."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from slopewise.render.saving import check_destination
from slopewise.sources.files.paths import expanded, files_named


def check_output(
    path: str | os.PathLike[str], *data: str | os.PathLike[str], suffixes: Sequence[str] = ()
) -> Path:
    """Raise now the error that saving would raise after a long fit, and otherwise give the path.

    `data` are the files, folders or patterns to be read, and `suffixes` the extensions allowed.

    >>> path = sw.check_output("results.html", "study.csv", suffixes=[".html"])
    """
    origins = [os.fspath(origin) for origin in data]
    inputs = [file for origin in origins for file in files_named(origin)]
    return check_destination(path, suffixes, [*inputs, *map(expanded, origins if inputs else ())])
