"""Write files so that nothing is lost: whole or not at all, and never over an input."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from slopewise.core.errors import SlopewiseError, listed, visible
from slopewise.document.nodes import Document

if TYPE_CHECKING:
    from slopewise.document.figures import Figure
    from slopewise.render.attachments import Attachments

DOCUMENT_SUFFIXES = (".html", ".docx", ".tex", ".md", ".xlsx", ".txt")
FIGURE_SUFFIXES = (".png", ".svg", ".pdf")


def save(
    document: Document,
    path: str | os.PathLike[str],
    *,
    inputs: Sequence[Path] = (),
    standardized: bool = False,
) -> Path:
    """Write a document in the format that its extension names, with any pictures beside it.

    A `standardized` page opens with its switch on standard units.
    """
    from slopewise.render.attachments import Attachments

    path = check_destination(path, DOCUMENT_SUFFIXES, inputs)
    attachments = Attachments(path.stem)
    data = _encoded(document, path.suffix.lower(), attachments, standardized)
    with ExitStack() as undo:
        for name, picture in attachments.files.items():
            beside = path.with_name(name)
            if not os.path.lexists(beside):
                write_atomically(beside, picture)
                undo.callback(beside.unlink, missing_ok=True)
        write_atomically(path, data, inputs=inputs)
        undo.pop_all()
    return path


def save_figure(
    figure: Figure, path: str | os.PathLike[str], *, inputs: Sequence[Path] = ()
) -> Path:
    path = check_destination(path, FIGURE_SUFFIXES, inputs)
    from slopewise.render.figures import encoded

    write_atomically(path, encoded(figure, path.suffix.lower()[1:]), inputs=inputs)
    return path


def check_destination(
    path: str | os.PathLike[str], suffixes: Sequence[str] = (), inputs: Sequence[Path] = ()
) -> Path:
    """Refuse, before any long work, a path that could not or must not be written."""
    path = Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises for "~name")
    if suffixes and path.suffix.lower() not in suffixes:
        raise _refusal(path, f"its extension names no known format. Use one of {listed(suffixes)}")
    if "\0" in str(path):
        raise _refusal(path, "its name holds a null character. Choose another name")
    with _explained(path):
        if not _target(path).parent.is_dir():
            raise _refusal(path, "its folder does not exist. Create it, or choose another")
        if path.exists():
            if any(Path(source).exists() and path.samefile(source) for source in inputs):
                raise _refusal(path, "that is the file the data came from. Choose another name")
            if not path.is_file():
                raise _refusal(path, "that is a folder or a device. Name a file")
            if not os.access(path, os.W_OK):
                raise _refusal(path, "the file is read-only. Choose another name")
    return path


def write_atomically(
    path: str | os.PathLike[str], data: bytes, *, inputs: Sequence[Path] = ()
) -> None:
    """Write beside the file and then swap, so that a failure leaves what was there."""
    path = check_destination(path, inputs=inputs)
    target = _target(path)
    draft = target.with_name(f".slopewise-{os.urandom(8).hex()}.tmp")
    with _explained(path), ExitStack() as undo:
        with draft.open("xb") as file:
            undo.callback(draft.unlink, missing_ok=True)
            if target.exists():
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)


def _encoded(
    document: Document, suffix: str, attachments: Attachments, standardized: bool
) -> bytes:
    """Each format is imported only when it is asked for."""
    match suffix:
        case ".docx":
            from slopewise.render.word import as_word

            return as_word(document)
        case ".xlsx":
            from slopewise.render.excel import as_excel

            return as_excel(document)
        case ".html":
            from slopewise.render.html import page

            return page(document, standardized).encode()
        case ".tex":
            from slopewise.render.latex import as_latex

            return as_latex(document, attachments).encode()
        case ".md":
            from slopewise.render.markdown import as_markdown

            return as_markdown(document, attachments).encode()
        case _:
            from slopewise.render.text import as_text

            return f"{as_text(document)}\n".encode()


def _target(path: Path) -> Path:
    """Where a link leads, so that the file is replaced and the link is kept."""
    return Path(os.path.realpath(path))


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = (error.strerror or str(error)).lower().rstrip(".")
        advice = "Close any program that has it open, or choose another place"
        raise _refusal(path, f"{cause}. {advice}") from error


def _refusal(path: Path, reason: str) -> SlopewiseError:
    return SlopewiseError(f"Cannot write '{visible(str(path))}': {reason}.")
