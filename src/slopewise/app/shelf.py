"""The files that the page may use. It knows each by its SHA-256, and never by a path."""

from __future__ import annotations

import hashlib
import re
from collections.abc import AsyncIterator
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp

from slopewise import SlopewiseError

MOST_BYTES = 2_000_000_000
TOO_LARGE = (
    f"A dropped file can have at most {MOST_BYTES // 10**9} GB. To read a larger one where it "
    "lies, start the app with it: slopewise app FILE."
)
_MOST_NAME_BYTES = 200


class Shelf:
    def __init__(self, folder: Path) -> None:
        self._folder, self._files = folder, dict[str, Path]()

    def add(self, sha256: str, path: Path) -> None:
        self._files[sha256] = path

    def find(self, sha256: object) -> Path | None:
        return self._files.get(sha256) if isinstance(sha256, str) else None

    async def receive(self, name: str, chunks: AsyncIterator[bytes]) -> dict[str, str]:
        """The copy keeps the file's name, which tells its format and stands in reports."""
        path = Path(mkdtemp(dir=self._folder), _harmless(name))
        digest, size = hashlib.sha256(), 0
        try:
            with path.open("xb") as file:
                async for chunk in chunks:
                    if (size := size + len(chunk)) > MOST_BYTES:
                        raise SlopewiseError(TOO_LARGE)
                    digest.update(chunk)
                    file.write(chunk)
        except BaseException:
            rmtree(path.parent)
            raise
        self.add(digest.hexdigest(), path)
        return {"file": path.name, "sha256": digest.hexdigest()}


def _harmless(name: str) -> str:
    """One plain name, which no system takes for a folder, a pattern, an option or a home."""
    last = re.sub(r'[\x00-\x1f<>:"|?*]', "_", re.split(r"[/\\]", name)[-1])
    short = last.encode(errors="replace")[-_MOST_NAME_BYTES:].decode(errors="ignore")
    return short.lstrip("~-. ").rstrip(". ") or "data"
