"""CSV, TSV and whitespace-separated text."""

from __future__ import annotations

import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import islice, pairwise, zip_longest
from typing import IO, NamedTuple

from slopewise.core.data import Coded
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.frozen import frozen
from slopewise.core.threads import map_ahead
from slopewise.sources.base import Provenance
from slopewise.sources.cells.fields import encode
from slopewise.sources.cells.forms import CODE, tidy
from slopewise.sources.files.input_file import InputFile
from slopewise.sources.memory import MemorySource
from slopewise.sources.options import SEPARATOR_NAMES, WHITESPACE, ReadOptions
from slopewise.sources.streaming.parts import AuditNeededError, Batch
from slopewise.sources.text.auditing import TextAudit, towers
from slopewise.sources.text.dialect import decode, find_separator, records, with_doubled_quotes
from slopewise.sources.text.parsing import Parser
from slopewise.sources.text.portions import count, count_lines, opened, portions, read_line, take
from slopewise.sources.tidying.audit import Findings
from slopewise.sources.tidying.head import SAMPLE_ROWS, Row, TableHead, find_head, fully_named
from slopewise.sources.tidying.stretches import Roles

SMALL_BYTES = 2**18
"""Up to this size, Python parses a file in less time than it takes to import Polars."""
PORTION_BYTES = 2**23

_MOST_PREAMBLE = 10_000

_BINARY = re.compile(r"(?:[^\0-\b\x0e-\x19]*[\0-\b\x0e-\x19]){8}")
"""Text can hold a stray control character, but not eight so soon."""


class Portion(NamedTuple):
    data: bytes
    weight: int
    ends_file: bool
    lines_above: int
    """Counted only in a file that has lines to leave out, since it would slow every pass."""


@frozen
class TextFile:
    """A `StreamPart`: all the rows of a text file, or those in a range of its bytes."""

    file: InputFile
    name: str
    codec: str | None
    """The encoding, unless it is UTF-8 with line feeds, which is parsed as it stands."""
    head: TableHead
    parser: Parser
    lines_before: int
    row_bytes: int
    small: bool
    notes: tuple[str, ...]
    audit: TextAudit
    findings: Findings | None = None
    """None until the whole file is audited, which a large one is only if it gives cause."""
    span: tuple[int, int] | None = None

    @property
    def headers(self) -> Sequence[str]:
        return self.head.headers

    @property
    def weight(self) -> int:
        return self.file.size

    def declared(self, name: str) -> None:
        return None

    def batches(self, names: Sequence[str], as_text: Collection[str]) -> Iterator[Batch]:
        positions = {header: i for i, header in enumerate(self.headers)}
        wanted = [(name, positions[name]) for name in names]
        numbers = {i for name, i in wanted if name not in as_text}

        def parse(numbered: tuple[int, Portion]) -> Batch:
            index, portion = numbered
            data = self._without_left_out(portion)
            if (frame := self.parser.quickly(data, numbers)) is not None:
                size, regular = frame.height, True
                columns = {n: self.parser.raw(n, frame[:, i], i in numbers) for n, i in wanted}
            else:
                rows, regular = self._rows(data, partial(self._lines_above, index))
                size, columns = len(rows), {name: _column(rows, i) for name, i in wanted}
            if self.findings is None and (
                not regular
                or any(map(towers, columns.values()))
                or (frame is not None and self.audit.middle_gives_cause(frame))
                or (portion.ends_file and self.audit.end_gives_cause(data[-self._tail :]))
            ):
                raise AuditNeededError(self.file)
            return Batch(columns, size, portion.weight)

        self.file.check_unchanged()
        yield from map_ahead(parse, enumerate(self._portions()), most=2)
        self.file.check_unchanged()

    def audited(self) -> TextFile:
        """The whole file, knowing which of its lines are not data."""
        data = (portion.data for portion in self._portions())
        return replace(self, findings=self.audit.of_text(data, self.lines_before, not self.small))

    @property
    def omissions(self) -> tuple[str, ...]:
        return self.head.omissions + (self.findings.omissions if self.findings else ())

    def coded_at_the_top(self) -> list[str]:
        with closing(self._portions()) as portions:
            top = b"".join(portion.data[:SMALL_BYTES] for portion in islice(portions, 1))
        separator = self.parser.separator
        rows, _ = _sample(with_doubled_quotes(decode(top)[0], separator), separator, 0)
        columns = zip(self.headers, zip_longest(*rows, fillvalue=""), strict=False)
        return [name for name, cells in columns if any(map(CODE.fullmatch, cells))]

    def _without_left_out(self, portion: Portion) -> bytes:
        if not (self.findings and (left_out := self.findings.left_out)):
            return portion.data
        first = portion.lines_above + 1
        if left_out.isdisjoint(range(first, first + count_lines(portion.data) + 1)):
            return portion.data
        lines = enumerate(portion.data.splitlines(keepends=True), first)
        return b"".join(line for number, line in lines if number not in left_out)

    def _rows(self, data: bytes, above: Callable[[], int]) -> tuple[list[Row], bool]:
        """The rows of a portion, and whether there is nothing to say about them."""
        found = self.parser.split(data, above)
        rows = [row for row in found.rows if not self.parser.is_blank(row)]
        while rows and not "".join(rows[-1]).strip():
            rows.pop()
        uneven = (self.parser.is_short(row) or self.parser.is_broken(row) for row in rows)
        return rows, not found.stray_quotes and not any(uneven)

    def _lines_above(self, index: int) -> int:
        """Counted only for a message, since counting as we go would slow every pass."""
        earlier = islice(self._portions(), index)
        return self.lines_before + sum(count_lines(portion.data) for portion in earlier)

    @property
    def _tail(self) -> int:
        return max(2**13, 20 * self.row_bytes)

    def _portions(self) -> Generator[Portion, None, None]:
        size = min(max(PORTION_BYTES, 8192 * self.row_bytes), 4 * PORTION_BYTES)
        with opened(self.file, self.codec) as (stream, file):
            done, end = 0, self.file.size
            if self.span:
                start, end = self.span
                stream.seek(start)
                stream = io.BytesIO(stream.read(end - start))
            else:
                self._skip_header(stream)
            lines = self.lines_before
            for portion, last in portions(stream, size, self._tail):
                weight, done = file.tell() - done, file.tell()
                yield Portion(portion, weight, last and end == self.file.size, lines)
                if self.findings and self.findings.left_out:
                    lines += count_lines(portion)

    def _skip_header(self, stream: IO[bytes]) -> None:
        lines = 0
        while lines < self.lines_before and (line := read_line(stream)):
            lines += len(line.splitlines())

    def split(self, size: int) -> list[TextFile]:
        """Ranges of about `size` bytes for a cluster, if the file can be entered in the middle."""
        with opened(self.file, self.codec) as (stream, file):
            if stream is not file or self.file.size < 2 * size:
                return [self]
            self._skip_header(stream)
            cuts = [(stream.tell(), self.lines_before)]
            while stream.tell() < self.file.size - 2 * size:
                lines = count_lines(take(stream, size))
                cuts.append((stream.tell(), cuts[-1][1] + lines))
        return [
            replace(self, name=f"{self.name} from line {line + 1}", lines_before=line, span=(a, b))
            for (a, line), (b, _) in pairwise([*cuts, (self.file.size, 0)])
        ]

    def in_memory(self, provenance: Provenance) -> MemorySource:
        audited = self.audited()
        data = b"".join(map(audited._without_left_out, audited._portions()))
        rows, _ = self._rows(data, lambda: self.lines_before)
        if not rows:
            raise SlopewiseError(
                f"The file {self.file} is empty but for one line, so there are no rows of data."
            )
        provenance, load = provenance.omitting(*audited.omissions), partial(_column, rows)
        return MemorySource(self.headers, len(rows), load, provenance, self.parser.conventions)


def _column(rows: Sequence[Row], i: int) -> Coded:
    return encode([row[i] if i < len(row) else "" for row in rows])


def open_text(file: InputFile, options: ReadOptions) -> TextFile:
    """Learn from the top of a file how to read the rest."""
    codec = options.encoding or _codec(file)
    with opened(file, codec) as (stream, _):
        top = take(stream, SMALL_BYTES)
        more = max(0, 20 + (options.header_row or 0) - count(top, b"\n"))
        top += b"".join(islice(iter(partial(read_line, stream), b""), more))
        small = not (following := read_line(stream))
        # A long preamble may leave no room for the table.
        while following and count(top, b"\n") < _MOST_PREAMBLE and not _holds_rows(top):
            top, following = top + following + take(stream, SMALL_BYTES), read_line(stream)
    text = decode(top)[0]
    if _BINARY.match(text, 0, 512):
        raise SlopewiseError(
            f"The file {file} is not text, nor any format that can be read. If it is UTF-16 "
            "with no byte-order mark, say encoding='utf-16-le' (--encoding utf-16-le)."
        )
    hint = re.match(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', text, re.IGNORECASE)
    text = text[hint.end() :] if hint else text
    separator = options.separator or (hint and hint[1]) or find_separator(text, options.header_row)
    text = with_doubled_quotes(text, separator)
    rows, ends = _sample(text, separator, options.header_row or 0)
    header_row = options.header_row and sum(end < options.header_row for end in ends)
    head = find_head(enumerate(rows), header_row, f"the file {file}")
    data = [row for row in rows[head.first_row :] if any(row)][:SAMPLE_ROWS]
    head = fully_named(_aligned(head, data, separator), data)
    conventions = options.conventions.settled_by(data, separator)
    parser = Parser.for_table(str(file), separator, head, conventions, data)
    mark = SEPARATOR_NAMES.get(separator, quoted(separator))
    sort = f"{mark}-separated text" if parser.width > 1 else "one column of text"
    notes = (f"It is {sort} in {(codec or 'utf-8').upper()}.", *conventions.notes, *head.notes)
    row_bytes = len(top) // max(count(top, b"\n"), 1)
    lines = ends[head.first_row - 1]
    audit = TextAudit(str(file), "line", Roles.of(head, data, conventions), options, parser)
    part = TextFile(file, file.name, codec, head, parser, lines, row_bytes, small, notes, audit)
    if not small and (options.drop_rows or audit.start_gives_cause(rows[head.first_row :])):
        return part.audited()
    return part


def _holds_rows(top: bytes) -> bool:
    """Whether the start of a file ends in several cells to a line, or is long enough anyway."""
    last = top.rsplit(b"\n", 21)[1:-1]
    return len(top) > 2**22 or all(re.search(rb"[,;\t|].*\w|\d +-?\d", line[:999]) for line in last)


def _codec(file: InputFile) -> str | None:
    with opened(file, None) as (stream, _):
        start = bytearray(stream.read(SMALL_BYTES))
        while not start[-1:].isascii() and len(start) < 2 * SMALL_BYTES:
            if not (more := stream.read(4)):
                break
            start += more  # so as not to stop inside a character
    text, encoding = decode(bytes(start))
    bare_returns = re.match(r"[^\n\r]*\r+[^\r\n]", text)
    return encoding if bare_returns or encoding != "utf-8" else None


def _sample(text: str, separator: str, skipped: int) -> tuple[list[Row], list[int]]:
    """The first records, and the line on which each ends. Titles and blanks do not use them up."""
    reader = records(text, separator)
    rows: list[Row] = []
    ends, full = [], 0
    for row in reader:
        rows.append(row)
        ends.append(reader.line_num)
        if (full := full + (len(row) - row.count("") > 1)) == SAMPLE_ROWS + skipped:
            break
    return rows, ends


def _aligned(head: TableHead, data: Sequence[Row], separator: str) -> TableHead:
    """Give the header one cell for each cell of a usual row, where it is plain how."""
    headers = head.headers
    if headers[0].startswith("# "):
        headers = (headers[0][2:], *headers[1:])
    width = Counter(map(len, data)).most_common(1)[0][0] if data else len(headers)
    if separator == WHITESPACE and headers[0] == "#" and len(headers) == width + 1:
        headers = headers[1:]
    full = [row for row in data if len(row) == width]
    if not any(tidy(cell) for row in full for cell in row[len(headers) :]):
        headers += ("",) * (width - len(headers))
    elif width == len(headers) + 1 and _are_row_names([tidy(row[0]) for row in full], separator):
        headers = ("", *headers)
    if not any(headers[width:]) and not any(any(row[width : len(headers)]) for row in data):
        headers = headers[:width]
    return replace(head, headers=headers)


def _are_row_names(cells: Sequence[str], separator: str) -> bool:
    """R's row names are all different, and are words or row numbers."""
    if separator == "," and all(map(str.isdecimal, cells)):
        # They could also be the whole parts of numbers with decimal commas, but not if they ascend.
        return all(int(a) < int(b) for a, b in pairwise(cells))
    named = all(cell.isdecimal() or any(map(str.isalpha, cell)) for cell in cells)
    return named and len(set(cells)) == len(cells)
