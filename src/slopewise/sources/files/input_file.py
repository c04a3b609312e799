"""A file that is being read, and the messages for when it cannot be."""

from __future__ import annotations

import bz2
import gzip
import lzma
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from slopewise.core.errors import DataChangedError, SlopewiseError, quoted, visible
from slopewise.core.frozen import frozen

_COMPRESSIONS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh9": bz2, b"\xfd7zXZ\x00": lzma}


@frozen
class InputFile:
    """A file as it was when it was opened."""

    path: Path
    name: str
    """What to call it in messages."""
    size: int
    modified: int

    @classmethod
    def at(cls, path: Path, name: str) -> InputFile:
        status = path.stat()
        return cls(path.absolute(), name, status.st_size, status.st_mtime_ns)

    def __str__(self) -> str:
        return quoted_path(self.name)

    def check_unchanged(self) -> None:
        try:
            same = InputFile.at(self.path, self.name) == self
        except OSError as error:
            raise SlopewiseError(
                f"The file {self} can no longer be read ({error.strerror}). It has to stay in "
                "place while its model is in use, and on a cluster every worker must see it."
            ) from None
        if not same:
            raise DataChangedError(
                f"The file {self} has changed since it was first read. Fit the model again."
            )

    @contextmanager
    def read_as(self, what: str) -> Iterator[None]:
        """One message for whatever a library raises on a damaged file."""
        try:
            yield
        except (SlopewiseError, MemoryError):
            raise
        except PermissionError:
            raise SlopewiseError(
                f"There is no permission to read {self}. If another program has it open, "
                "close that."
            ) from None
        except BaseException as error:
            # A panic in a Rust library is not an Exception.
            if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
                raise
            detail = visible(str(error).strip().partition("\n")[0][:160])
            raise SlopewiseError(
                f"The file {self} cannot be read as {what} ({detail}). It may be truncated "
                "or damaged. Save or copy it again."
            ) from error

    @contextmanager
    def inflated(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """The contents, decompressed if need be, and the file itself."""
        with self.path.open("rb") as file:
            start = file.peek(8)
            library = next((c for mark, c in _COMPRESSIONS.items() if start.startswith(mark)), None)
            yield (library.open(file) if library else file), file

    def locked(self) -> SlopewiseError:
        return SlopewiseError(
            f"The file {self} is protected by a password. Open it, and save a copy without one."
        )


def quoted_path(path: object) -> str:
    """The end of a long path tells more than its start."""
    text = str(path)
    return quoted(text if len(text) <= 80 else "..." + text[-77:])


def needs_extra(what: str, extra: str) -> SlopewiseError:
    return SlopewiseError(
        f"{what} needs the extra '{extra}'. In your clone of slopewise, run: "
        f'python -m pip install ".[{extra}]"'
    )
