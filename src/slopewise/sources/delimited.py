"""CSV, TSV and whitespace-separated text."""

from __future__ import annotations

import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, pairwise
from typing import IO, NamedTuple

from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.threads import map_ahead
from slopewise.sources.base import Provenance
from slopewise.sources.blocks import Transcoded, blocks, count, inflated, take
from slopewise.sources.cells import tidy
from slopewise.sources.column import encode
from slopewise.sources.dialect import (
    decode,
    find_conventions,
    find_separator,
    records,
    with_doubled_quotes,
)
from slopewise.sources.layout import Layout, Row, find_layout
from slopewise.sources.memory import MemorySource
from slopewise.sources.options import SEPARATOR_NAMES, WHITESPACE, Options
from slopewise.sources.parts import Batch, InputFile
from slopewise.sources.records import Parser
from slopewise.sources.unreadable import reading

SMALL_BYTES = 2**18
"""Up to this size, Python parses a file in less time than it takes to import Polars."""
BLOCK_BYTES = 2**23
SAMPLE_ROWS = 1000

_BINARY = re.compile(r"(?:[^\0-\b\x0e-\x19]*[\0-\b\x0e-\x19]){8}")
"""Text can hold a stray control character, but not eight so soon."""


class Block(NamedTuple):
    data: bytes
    weight: int
    ends_file: bool = False
    has_footer: bool = False


@dataclass(frozen=True)
class TextFile:
    """A `Part`: all the rows of a text file, or those in a range of its bytes."""

    file: InputFile
    name: str
    codec: str | None
    """The encoding, unless it is UTF-8 with line feeds, which is parsed as it stands."""
    layout: Layout
    parser: Parser
    lines_before: int
    row_bytes: int
    small: bool
    notes: tuple[str, ...]
    span: tuple[int, int] | None = None

    @property
    def headers(self) -> Sequence[str]:
        return self.layout.headers

    @property
    def weight(self) -> int:
        return self.file.size

    def declared(self, name: str) -> None:
        return None

    def batches(self, names: Sequence[str], as_text: Collection[str]) -> Iterator[Batch]:
        positions = {header: i for i, header in enumerate(self.headers)}
        wanted = {name: positions[name] for name in names}

        def parse(numbered: tuple[int, Block]) -> Batch:
            index, block = numbered
            if not block.has_footer and (
                parsed := self.parser.quickly(block.data, wanted, as_text)
            ):
                return Batch(*parsed, block.weight)
            text = decode(block.data)[0]
            rows, _ = self.parser.rows(text, partial(self._lines_above, index), block.ends_file)
            columns = {name: encode([row[i] for row in rows]) for name, i in wanted.items()}
            return Batch(columns, len(rows), block.weight)

        self.file.check_unchanged()
        yield from map_ahead(parse, enumerate(self._blocks()), threads=2)
        self.file.check_unchanged()

    def _lines_above(self, index: int) -> int:
        """Counted only for a message, since counting as we go would slow every pass."""
        earlier = islice(self._blocks(), index)
        return self.lines_before + sum(count(block.data, b"\n") for block in earlier)

    def _blocks(self) -> Iterator[Block]:
        size = min(max(BLOCK_BYTES, 8192 * self.row_bytes), 4 * BLOCK_BYTES)
        with _opened(self.file, self.codec) as (stream, file):
            done, end = 0, self.file.size
            if self.span:
                start, end = self.span
                stream.seek(start)
                stream = io.BytesIO(stream.read(end - start))
            else:
                self._skip_header(stream)
            tail = max(2**13, 20 * self.row_bytes)
            for block, last in blocks(stream, size, tail):
                weight, done = file.tell() - done, file.tell()
                ends_file = last and end == self.file.size
                if ends_file and self.parser.has_footer(block[-tail:]):
                    yield from _apart_from_footer(block, tail, weight)
                else:
                    yield Block(block, weight, ends_file)

    def _skip_header(self, stream: IO[bytes]) -> None:
        lines = 0
        while lines < self.lines_before and (line := stream.readline()):
            lines += len(line.splitlines())

    def split(self, size: int) -> list[TextFile]:
        """Ranges of about `size` bytes for a cluster, if the file can be entered in the middle."""
        with _opened(self.file, self.codec) as (stream, file):
            if stream is not file or self.file.size < 2 * size:
                return [self]
            self._skip_header(stream)
            cuts = [(stream.tell(), self.lines_before)]
            while stream.tell() < self.file.size - 2 * size:
                lines = count(take(stream, size), b"\n")
                cuts.append((stream.tell(), cuts[-1][1] + lines))
        return [
            replace(self, name=f"{self.name} from line {line + 1}", lines_before=line, span=(a, b))
            for (a, line), (b, _) in pairwise([*cuts, (self.file.size, 0)])
        ]

    def in_memory(self, provenance: Provenance) -> MemorySource:
        text = decode(b"".join(block.data for block in self._blocks()))[0]
        rows, notes = self.parser.rows(text, lambda: self.lines_before, last=True)
        if not rows:
            raise SlopewiseError(
                f"The file {self.file} is empty but for one line, so there are no rows of data."
            )
        return MemorySource(
            self.headers,
            len(rows),
            lambda i: encode([row[i] for row in rows]),
            provenance.noting(*self.layout.notes(notes)),
            self.parser.conventions,
        )


def _apart_from_footer(block: bytes, tail: int, weight: int) -> Iterator[Block]:
    """Only the end of the last block needs the slow parser, if there is a place to cut it off."""
    cut = len(take(io.BytesIO(block), len(block) - tail)) if len(block) > tail else len(block)
    if cut < len(block):
        yield Block(block[:cut], 0)
        block = block[cut:]
    yield Block(block, weight, ends_file=True, has_footer=True)


@contextmanager
def _opened(file: InputFile, codec: str | None) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    with reading(file, "text"), inflated(file.path) as (stream, raw):
        try:
            yield io.BufferedReader(Transcoded(stream, codec), 2**18) if codec else stream, raw
        except UnicodeError:
            raise SlopewiseError(
                f"The file {file} is not all in the encoding {quoted(codec)}, or is truncated. "
                "Save it again as UTF-8, or name its encoding with encoding= (--encoding)."
            ) from None


def open_text(file: InputFile, options: Options) -> TextFile:
    """Learn from the top of a file how to read the rest."""
    codec = options.encoding or _codec(file)
    with _opened(file, codec) as (stream, _):
        top = take(stream, SMALL_BYTES)
        top += b"".join(islice(stream, max(0, 20 + (options.header_row or 0) - count(top, b"\n"))))
        small = not stream.read(1)
    text = decode(top)[0]
    if _BINARY.match(text, 0, 512):
        raise SlopewiseError(
            f"The file {file} is not text, nor any format that can be read. If it is UTF-16 "
            "with no byte-order mark, say encoding='utf-16-le' (--encoding utf-16-le)."
        )
    hint = re.match(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', text, re.IGNORECASE)
    text = text[hint.end() :] if hint else text
    separator = options.separator or (hint[1] if hint else find_separator(text))
    text = with_doubled_quotes(text, separator)
    rows, ends = _sample(text, separator, SAMPLE_ROWS + (options.header_row or 0))
    header_row = options.header_row and sum(end < options.header_row for end in ends)
    layout = find_layout(rows, header_row, f"the file {file}")
    data = [row for row in rows[layout.first_row :] if any(row)]
    layout = _aligned(layout, data, separator)
    conventions = find_conventions(data, separator, options)
    parser = Parser.for_table(str(file), separator, layout, conventions, data)
    mark = SEPARATOR_NAMES.get(separator, quoted(separator))
    sort = f"{mark}-separated text" if parser.width > 1 else "one column of text"
    notes = (f"It is {sort} in {(codec or 'utf-8').upper()}.", *conventions.notes)
    row_bytes = len(top) // max(count(top, b"\n"), 1)
    lines = ends[layout.first_row - 1]
    return TextFile(file, file.name, codec, layout, parser, lines, row_bytes, small, notes)


def _codec(file: InputFile) -> str | None:
    with _opened(file, None) as (stream, _):
        start = bytearray(stream.read(SMALL_BYTES))
        while not start[-1:].isascii() and (more := stream.read(4)):
            start += more  # so as not to stop inside a character
    text, encoding = decode(bytes(start))
    bare_returns = re.match(r"[^\n\r]*\r+[^\r\n]", text)
    return encoding if bare_returns or encoding != "utf-8" else None


def _sample(text: str, separator: str, most: int) -> tuple[list[Row], list[int]]:
    """The first records, and the line on which each ends."""
    reader = records(text, separator)
    pairs = [(row, reader.line_num) for row in islice(reader, most)]
    return [row for row, _ in pairs], [end for _, end in pairs]


def _aligned(layout: Layout, data: Sequence[Row], separator: str) -> Layout:
    """Give the header one cell for each cell of a usual row, where it is plain how."""
    headers = layout.headers
    if headers[0].startswith("#") and headers[0] != "#" and headers[0][1] == " ":
        headers = (headers[0][2:], *headers[1:])
    width = Counter(map(len, data)).most_common(1)[0][0] if data else len(headers)
    if separator == WHITESPACE and headers[0] == "#" and len(headers) == width + 1:
        headers = headers[1:]
    full = [row for row in data if len(row) == width]
    if not any(tidy(cell) for row in full for cell in row[len(headers) :]):
        headers += ("",) * (width - len(headers))
    elif width == len(headers) + 1 and _are_row_names([tidy(row[0]) for row in full], separator):
        headers = ("", *headers)
    if not any(headers[width:]):
        headers = headers[:width]
    return replace(layout, headers=headers)


def _are_row_names(cells: Sequence[str], separator: str) -> bool:
    """R's row names are all different, and are words or row numbers."""
    if separator == "," and all(map(str.isdecimal, cells)):
        # They could also be the whole parts of numbers with decimal commas, but not if they ascend.
        return all(int(a) < int(b) for a, b in pairwise(cells))
    named = all(cell.isdecimal() or any(map(str.isalpha, cell)) for cell in cells)
    return named and len(set(cells)) == len(cells)
