"""Split text into records with care, so that no quotation mark swallows a row."""

from __future__ import annotations

import csv
import io
from collections.abc import Callable
from dataclasses import dataclass, field

from slopewise.core.errors import SlopewiseError
from slopewise.core.frozen import frozen
from slopewise.sources.cells.forms import Form, is_value, read_cell, tidy
from slopewise.sources.text.dialect import decode, records, with_doubled_quotes
from slopewise.sources.tidying.head import Row


@dataclass
class Records:
    """Lines count from 1, within the text that was split."""

    rows: list[Row] = field(default_factory=list)
    lines: list[int] = field(default_factory=lambda: [1])
    """Where each row starts, and lastly the line after them all."""
    stray_quotes: list[int] = field(default_factory=list)

    def add(self, row: Row, lines: int) -> None:
        self.rows.append(row)
        self.lines.append(self.lines[-1] + lines)


@frozen
class Splitter:
    where: str
    separator: str
    width: int
    """How many cells a full row has."""
    numeric: frozenset[int]

    def split(self, data: bytes, above: Callable[[], int]) -> Records:
        """`above` gives the number of lines before the text, for a message."""
        text = with_doubled_quotes(decode(data)[0], self.separator) if data else ""
        if '"' not in text:
            rows: list[Row] = list(records(text, self.separator))
            return Records(rows, list(range(1, len(rows) + 2)))
        lines, found = io.StringIO(text, newline="").readlines(), Records()
        while (start := found.lines[-1] - 1) < len(lines):
            rest = map(lines.__getitem__, range(start, len(lines)))
            reader = records(rest, self.separator, strict=True)
            try:
                for row in reader:
                    own = lines[found.lines[-1] - 1 : start + reader.line_num]
                    if (own[1:] or len(row) < self.width) and self._swallows(own):
                        break
                    found.add(row, len(own))
                else:
                    break
            except csv.Error:
                pass
            self._add_alone(lines[found.lines[-1] - 1], found, above)
        return found

    def _swallows(self, lines: list[str]) -> bool:
        """Whether what was read as one record is really whole rows, with marks such as dittos."""
        if not lines[1:]:
            return self._literal(lines[0]).count('"') > 1
        later = [line for line in lines[1:] if line.strip()]
        whole = [self._is_row(self._literal(line)) for line in later]
        inner = [self._is_row(next(records(line, self.separator))) for line in later[:-1]]
        starts_whole = len(self._literal(lines[0])) >= self.width
        if not self.numeric:
            return starts_whole and self.width > 1 and all(whole)
        return (starts_whole and any(whole)) or 2 * sum(inner) > len(inner)

    def _add_alone(self, line: str, found: Records, above: Callable[[], int]) -> None:
        """Read a line whose quotes break the rules, without letting them reach the next."""
        loose = next(records(line.rstrip("\r\n") + "\n", self.separator))
        if not loose[-1].endswith("\n") and len(loose) >= self.width:
            found.add(loose, 1)
        elif line.endswith(("\n", "\r")) and self._is_row(literal := self._literal(line)):
            found.stray_quotes.append(found.lines[-1])
            found.add(literal, 1)
        elif not loose[-1].endswith("\n"):
            found.add(loose, 1)
        else:
            raise SlopewiseError(
                f"A quotation mark on line {above() + found.lines[-1]} of {self.where} is never "
                "closed in its row, so the file may be truncated. Close the quote, or double it "
                '("") if it is part of a text.'
            )

    def _literal(self, line: str) -> Row:
        """The cells of a line, in which a quote counts only if it closes in the same cell."""
        cells = next(records([line], self.separator, quotes=False), [])
        return [c[1:-1] if len(c) > 1 and c[0] == c[-1] == '"' else c for c in cells]

    def _is_row(self, cells: Row) -> bool:
        if len(cells) != self.width:
            return False
        numbers = [tidy(cells[i]) for i in self.numeric if i < self.width]
        words = sum(read_cell(cell).form is Form.WORD for cell in numbers if cell != '"')
        return not words or sum(map(is_value, numbers)) > words
