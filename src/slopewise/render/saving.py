"""Write files so that nothing is lost: whole or not at all, and never over an input."""

from __future__ import annotations

import errno
import filecmp
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, get_args

from slopewise.core import scratch
from slopewise.core.choices import DocumentSuffix, FigureSuffix
from slopewise.core.errors import SlopewiseError, listed, visible
from slopewise.document.nodes import Document, Grid, Node, UnitSwitch
from slopewise.render.attachments import Attachments
from slopewise.sources.files.paths import would_read

if TYPE_CHECKING:
    from slopewise.document.nodes import Figure
    from slopewise.render.figures import Plot

DOCUMENT_SUFFIXES = get_args(DocumentSuffix)
FIGURE_SUFFIXES = get_args(FigureSuffix)
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

# Those of an Excel sheet and a Word table, less room for headings and notes.
_MOST_ROWS = {".xlsx": 1_048_570, ".docx": 32_765}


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
    path = check_destination(path, DOCUMENT_SUFFIXES, inputs)
    suffix, attachments = path.suffix.lower(), Attachments(path.stem)
    data = _encoded(in_full(document, suffix), suffix, attachments, standardized)
    with ExitStack() as undo:
        for name, picture in attachments.files.items():
            beside = path.with_name(name)
            if not os.path.lexists(beside):
                write_atomically(beside, picture)
                undo.callback(beside.unlink, missing_ok=True)
        write_atomically(path, data, inputs=inputs)
        undo.pop_all()
    return path


def in_full(document: Document, suffix: str = ".txt") -> Document:
    """The document with every row of its tables, or an error if the format cannot hold them."""

    def full(node: Node) -> Node:
        if isinstance(node, UnitSwitch):
            return UnitSwitch([*map(full, node.original)], [*map(full, node.standard)])
        if not isinstance(node, Grid):
            return node
        rows = node.whole.rows if node.whole else len(node.columns[0].cells)
        if rows > _MOST_ROWS.get(suffix, rows):
            raise SlopewiseError(
                f"A table has {rows:,} rows, and a {suffix} file can hold only "
                f"{_MOST_ROWS[suffix]:,}. Save it as CSV instead, with -o table.csv or "
                "save('table.csv')."
            )
        if node.whole is None:
            return node
        build = (suffix != ".txt" and node.whole.headed) or node.whole.grid
        return replace(build(), title=node.title)

    return replace(document, nodes=[*map(full, document.nodes)])


def save_figure(figure: Plot, path: str | os.PathLike[str], *, inputs: Sequence[Path] = ()) -> Path:
    path = check_destination(path, FIGURE_SUFFIXES, inputs)
    from slopewise.render.figures import picture

    write_atomically(path, picture(figure, path.suffix.lower()[1:]), inputs=inputs)
    return path


def drawn_and_saved(
    figure: Figure, path: str | os.PathLike[str] | None, inputs: Sequence[Path] = ()
) -> Plot:
    from slopewise.render.figures import draw

    drawn = draw(figure)
    if path is not None:
        save_figure(drawn, path, inputs=inputs)
    return drawn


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
            if _is_input(path, inputs):
                raise _refusal(path, "that is the file the data came from. Choose another name")
            if not path.is_file():
                raise _refusal(path, "that is a folder or a device. Name a file")
            if not os.access(path, os.W_OK):
                raise _refusal(path, "the file is read-only. Choose another name")
        if any(would_read(origin, path) for origin in inputs):
            raise _refusal(path, "it would be read as part of the data. Choose another folder")
    return path


def write_atomically(
    path: str | os.PathLike[str], data: bytes, *, inputs: Sequence[Path] = ()
) -> None:
    with drafted(path, inputs=inputs) as (_, file):
        file.write(data)


@contextmanager
def drafted(
    path: str | os.PathLike[str], *, inputs: Sequence[Path] = ()
) -> Iterator[tuple[Path, BinaryIO]]:
    """Write beside the file and then swap, so that a failure leaves what was there."""
    path = check_destination(path, inputs=inputs)
    target = _target(path)
    with _explained(path):
        draft, file = scratch.create(target.parent, mode=0o666)
        try:
            with file:
                if target.exists():
                    draft.chmod(stat.S_IMODE(target.stat().st_mode))
                yield draft, file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            scratch.remove(draft)


def _is_input(path: Path, inputs: Sequence[Path]) -> bool:
    """Files are told apart by identity, so no link or other spelling of a path hides one."""
    status = path.stat()
    standard_input = 0
    sources: list[Path | int] = [*inputs, standard_input]
    for source in sources:
        with suppress(OSError):
            if os.path.samestat(status, os.stat(source)):  # noqa: PTH116 (takes a descriptor)
                return True
    # Of the file behind a pipe, only the contents are known.
    return status.st_size > 0 and any(
        filecmp.cmp(path, copy, shallow=False) for copy in scratch.piped
    )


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

            return f"{as_text(document, encoding='utf-8')}\n".encode()


def _target(path: Path) -> Path:
    """Where a link leads, so that the file is replaced and the link is kept."""
    return Path(os.path.realpath(path))


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = (error.strerror or str(error)).lower().rstrip(".")
        advice = "Make room" if error.errno in NO_ROOM else "Close any program that has it open"
        raise _refusal(path, f"{cause}. {advice}, or choose another place") from error


def _refusal(path: Path, reason: str) -> SlopewiseError:
    return SlopewiseError(f"Cannot write '{visible(str(path))}': {reason}.")
