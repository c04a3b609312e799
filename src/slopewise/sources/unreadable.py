"""One message for whatever a library raises on a damaged file, and one for its absence."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from slopewise.core.errors import SlopewiseError, visible
from slopewise.sources.parts import InputFile


def needs_extra(what: str, extra: str) -> SlopewiseError:
    return SlopewiseError(
        f"{what} needs the extra '{extra}'. In your clone of slopewise, run: "
        f'python -m pip install ".[{extra}]"'
    )


@contextmanager
def reading(file: InputFile, as_what: str) -> Iterator[None]:
    try:
        yield
    except (SlopewiseError, MemoryError):
        raise
    except PermissionError:
        raise SlopewiseError(
            f"There is no permission to read {file}. If another program has it open, close that."
        ) from None
    except BaseException as error:
        # A panic in a Rust library is not an Exception.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        detail = visible(str(error).strip().partition("\n")[0][:160])
        raise SlopewiseError(
            f"The file {file} cannot be read as {as_what} ({detail}). It may be truncated "
            "or damaged. Save or copy it again."
        ) from error
