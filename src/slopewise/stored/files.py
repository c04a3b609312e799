"""Open a saved analysis, find its data, and tell whether they are still the same."""

from __future__ import annotations

import hashlib
from pathlib import Path

from slopewise.core.errors import SlopewiseError, quoted
from slopewise.sources.files.paths import files_named
from slopewise.stored.description import MOST_BYTES, Description, parsed


def load(path: Path) -> Description:
    try:
        with path.open("rb") as file:
            return parsed(file.read(MOST_BYTES + 1))
    except OSError as error:
        raise SlopewiseError(f"{quoted(path)} cannot be read: {error.strerror}.") from None


def beside(path: Path, description: Description) -> str:
    """The data of the analysis at `path`, which are looked for from its own folder."""
    return str(path.parent / description["data"]["file"])


def fingerprint(origin: str) -> str | None:
    """The SHA-256 of a file, or of several end to end. None if there is no such file."""
    files, digest = sorted(each for each in files_named(origin) if each.is_file()), hashlib.sha256()
    for path in files:
        try:
            with path.open("rb") as file:
                hashlib.file_digest(file, lambda: digest)
        except OSError as error:
            raise SlopewiseError(f"{quoted(path)} cannot be read: {error.strerror}.") from None
    return digest.hexdigest() if files else None


def change_notice(description: Description, name: str, sha256: str | None) -> str | None:
    if description["data"].get("sha256", sha256) == sha256:
        return None
    return (
        f"The data have changed: {quoted(name)} is not the file that this analysis was saved "
        "with, so the results may differ."
    )
