"""Audit the rows of a text file, and tell from a glance whether a large one needs it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from slopewise.core.data import Coded
from slopewise.core.frozen import frozen
from slopewise.sources.cells.fields import ALL, Field, Raw
from slopewise.sources.text.dialect import records
from slopewise.sources.text.parsing import Parser
from slopewise.sources.text.portions import count_lines
from slopewise.sources.text.splitting import Records
from slopewise.sources.tidying.aggregates import find_aggregates
from slopewise.sources.tidying.arithmetic import Usual
from slopewise.sources.tidying.audit import Audit, Findings, places
from slopewise.sources.tidying.head import Row
from slopewise.sources.tidying.stretches import Stretch
from slopewise.sources.tidying.suspects import Sieve, Suspect

if TYPE_CHECKING:
    import polars as pl

_FEW = 10
_ENOUGH = 1000
"""This many uneven rows cannot all be notes, so no more of them are kept."""


@dataclass
class _Flaws:
    """What the lines of a file showed on the way."""

    short: list[int] = field(default_factory=list)
    last_short: Row = ()
    broken: dict[int, Row] = field(default_factory=dict)
    stray_quotes: list[int] = field(default_factory=list)
    last_line: int = 0


@frozen
class TextAudit(Audit):
    parser: Parser

    def of_text(self, portions: Iterable[bytes], lines_before: int, large: bool) -> Findings:
        flaws = _Flaws()
        stretches = self._stretches(portions, lines_before, large, flaws)
        findings = self.run(stretches, lines_before + 1)
        short = [line for line in flaws.short if line not in findings.left_out]
        if short == [flaws.last_line]:
            raise self.parser.ragged(flaws.last_short, flaws.last_line, cut=True)
        for line, row in flaws.broken.items():
            if line not in findings.left_out:
                raise self.parser.ragged(row, line, cut=False)
        said = list(findings.omissions)
        if short:
            verb = "end" if short[1:] else "ends"
            said.append(
                f"{places('line', short).capitalize()} of the file {verb} before the last column, "
                "and the cells that are lacking count as missing."
            )
        if quotes := flaws.stray_quotes:
            said.append(f"A stray quotation mark on {places('line', quotes)} is read as text.")
        return replace(findings, omissions=tuple(said))

    def _stretches(
        self, portions: Iterable[bytes], above: int, large: bool, flaws: _Flaws
    ) -> Iterator[Stretch]:
        for portion in portions:
            ends = count_lines(portion)
            frame = self.parser.frame(portion) if large and self.parser.width > 1 else None
            if frame is not None and frame.height == ends + (not portion.endswith(b"\n")):
                lines = above + 1 + np.arange(frame.height)
                stretch = Stretch.of_frame(frame, lines, self.roles)
            else:
                found = self.parser.split(portion, partial(int, above))
                self._note_flaws(found, above, flaws)
                stretch = self._stretch(found.rows, above + np.array(found.lines))
            flaws.last_line = int(stretch.lines.max(initial=flaws.last_line))
            above += ends
            yield stretch

    def _note_flaws(self, found: Records, above: int, flaws: _Flaws) -> None:
        flaws.stray_quotes += [above + line for line in found.stray_quotes]
        for row, line in zip(found.rows, found.lines, strict=False):
            if len(row) == self.parser.width or self.parser.is_blank(row):
                continue
            if self.parser.is_short(row):
                flaws.short.append(above + line)
                flaws.last_short = row
            if self.parser.is_broken(row) and len(flaws.broken) < _ENOUGH:
                flaws.broken[above + line] = row

    def _stretch(self, rows: Sequence[Row], lines: Iterable[int]) -> Stretch:
        """`lines` holds the start of each row, and the line after the last."""
        filled = np.flatnonzero([bool("".join(row).strip()) for row in rows])
        starts = np.fromiter(lines, np.intp)
        kept = [rows[i] for i in filled.tolist()]
        return Stretch.of_rows(kept, starts[filled], starts[filled + 1], self.roles)

    def start_gives_cause(self, rows: Sequence[Row]) -> bool:
        """Whether there are subtotals among the first rows, or the very first is set apart."""
        table, _ = self.gather([self._stretch(rows, range(len(rows) + 1))], 0)
        first = [row for row in table.found if row.rank == 0]
        return _stand_out(first, table) or any(find_aggregates(table, (), ()))

    def middle_gives_cause(self, frame: pl.DataFrame) -> bool:
        """Whether one of a few rows with an odd label lies near the means of those above it."""
        import polars as pl

        roles = self.roles
        labels = [frame.to_series(i) for i in roles.labels]
        # Where most labels are one-offs, as names are, that sets no row apart.
        repeating = [
            each for each in labels if 2 * each.head(1000).n_unique() < len(each.head(1000))
        ]
        signs = [*(each.is_null() for each in labels), *(each.is_unique() for each in repeating)]
        odd = (sign.arg_true() for sign in signs if 0 < sign.sum() <= _FEW)
        for row in {row for rows in odd for row in rows if row > 1}:
            near = frame[max(row - 500, 0) : row + 1].cast(pl.String)
            numbers = Stretch.of_frame(near, np.arange(near.height), roles).numbers
            own, above = numbers[-1], Usual.of(numbers[:-1])
            means = np.array([each.sum() / max(len(each), 1) for each in above.ordered])
            if (np.abs(own - means) <= above.sd / 5).sum() > 0.7 * np.isfinite(own).sum():
                return True
        return False

    def end_gives_cause(self, end: bytes) -> bool:
        """Whether the last bytes of a file, which may start anywhere, could end in other rows."""
        rows = list(records(end.decode(errors="replace"), self.parser.separator))[1:]
        stretch = self._stretch(rows, range(len(rows) + 1))
        table, notes = self.gather([stretch], 0)
        at_foot = [row for row in table.found if row.rank >= table.rows - 3]
        if notes or _stand_out(at_foot, table):
            return True
        towering = any(towers(Field.of_numbers("", column)) for column in stretch.numbers.T)
        return towering or any(find_aggregates(table, (), ()))


def _stand_out(rows: Sequence[Suspect], table: Sieve) -> bool:
    """Whether any of these has a rare sign, or more decimals than the rest."""
    rare = (table.borne[sign] <= _FEW for row in rows if not row.faint for sign in row.kind)
    return any(rare) or any((row.figures.place < row.figures.usual.place / 2).any() for row in rows)


def towers(column: Raw) -> bool:
    """Whether one number outweighs all the others together, as the total of many rows does."""
    values = column if isinstance(column, Coded) else column.rows(ALL)
    if isinstance(values, Coded) or len(values) < 20:
        return False
    with np.errstate(all="ignore"):
        largest = max(np.fmax.reduce(values), -np.fmin.reduce(values))
        # The first rows usually settle it, which saves squaring the rest.
        first = np.fmax(np.abs(values[:4096]), 0)
        if largest <= 1 or 2 * largest**2 <= np.dot(first, first):
            return False
        return bool(2 * largest**2 > np.nansum(values**2))
