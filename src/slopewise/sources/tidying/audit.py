"""Decide which rows of a sheet or text file are not data, and say so."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from itertools import chain, pairwise

import numpy as np

from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.frozen import frozen
from slopewise.core.pasting import read_option, word
from slopewise.sources.cells.forms import tidy
from slopewise.sources.options import ReadOptions
from slopewise.sources.tidying.aggregates import find_aggregates
from slopewise.sources.tidying.footnotes import find_notes
from slopewise.sources.tidying.stretches import Roles, Stretch
from slopewise.sources.tidying.suspects import Sieve, Suspect

BOTTOM_ROWS = 200
"""How many of a table's last rows can be notes."""
_PLACES_SHOWN = 6


@frozen
class Findings:
    left_out: frozenset[int]
    """Lines of the file, or rows of the sheet, from 1."""
    omissions: tuple[str, ...]


@frozen
class Audit:
    where: str
    unit: str
    """What a place in the file is called: a line or a row."""
    roles: Roles
    options: ReadOptions

    def run(self, stretches: Iterable[Stretch], first_line: int) -> Findings:
        """Read the whole table. The last stretch must hold all that could be notes."""
        table, notes = self.gather(stretches, first_line)
        keep, drop = set(self.options.keep_rows), set(self.options.drop_rows)
        if absent := drop - {row.lines.start for row in table.found}:
            raise SlopewiseError(
                f"drop_rows names {places(self.unit, absent)}, where no row of data starts in "
                f"{self.where}. It counts every {self.unit} from 1, with titles and names."
            )
        kept = {row.rank for row in table.found if row.lines.start in keep}
        dropped = {row.rank for row in table.found if row.lines.start in drop}
        notes -= kept | dropped
        aggregates, doubts = find_aggregates(table, notes | dropped, kept)
        if doubts:
            raise self._in_doubt([row for row in table.found if row.rank in doubts])
        reasons = (
            (aggregates, "a summary of other rows", "summaries of other rows"),
            (notes, "a note under the table", "notes under the table"),
            (dropped, "requested", "requested"),
        )
        left_out: list[range] = []
        omissions, whole = [], "sheet" if self.unit == "row" else "file"
        for ranks, one, several in reasons:
            if rows := [row for row in table.found if row.rank in ranks]:
                left_out += [row.lines for row in rows]
                verb, reason = ("are", several) if rows[1:] else ("is", one)
                omissions.append(
                    f"{self._naming(rows)} of the {whole} {verb} left out as {reason}."
                )
        return Findings(frozenset(chain.from_iterable(left_out)), tuple(omissions))

    def gather(self, stretches: Iterable[Stretch], first_line: int) -> tuple[Sieve, set[int]]:
        """The suspects, and the ranks of those that are notes."""
        table, notes = Sieve(self.roles, first_line), set()
        chosen = [*self.options.keep_rows, *self.options.drop_rows]
        filled = (stretch for stretch in stretches if len(stretch.lines))
        for stretch, following in pairwise(chain(filled, [None])):
            assert stretch is not None
            wanted = np.isin(stretch.lines, chosen)
            if following is None:
                wanted[found := self._notes(stretch)] = True
                notes = {table.rows + i for i in found}
            table.add(stretch, wanted)
        return table, notes

    def _notes(self, stretch: Stretch) -> list[int]:
        bottom = range(len(stretch.lines))[-BOTTOM_ROWS:]
        gaps = [i > 0 and bool(stretch.lines[i] > stretch.ends[i - 1]) for i in bottom]
        rows = [stretch.row(i) for i in bottom]
        return [bottom[i] for i in find_notes(rows, gaps, self.roles)]

    def _naming(self, rows: Sequence[Suspect]) -> str:
        return places(self.unit, [row.lines.start for row in rows]).capitalize()

    def _in_doubt(self, rows: Sequence[Suspect]) -> SlopewiseError:
        def advice(verb: str, chosen: Sequence[int]) -> str:
            lines = sorted({*chosen, *(row.lines.start for row in rows)})
            return read_option(f"{verb}_rows", lines, word(",".join(map(str, lines))))

        first, them = ("The first", "them") if rows[1:] else ("It", "it")
        text = ", ".join(filter(None, map(tidy, rows[0].cells)))
        return SlopewiseError(
            f"{self._naming(rows)} of {self.where} could be data, or could sum up other rows, as a "
            f"total or a mean does. {first} reads {quoted(text)}. Leave {them} out with "
            f"{advice('drop', self.options.drop_rows)}, or fit {them} with "
            f"{advice('keep', self.options.keep_rows)}."
        )


def places(unit: str, numbers: Collection[int]) -> str:
    """Such as `line 4`, `lines 4 and 9`, or the first few of many with their count."""
    *earlier, last = map(str, sorted(numbers)[:_PLACES_SHOWN])
    if len(numbers) > _PLACES_SHOWN:
        return f"{len(numbers):,} {unit}s ({', '.join(earlier[:3])} and so on)"
    return f"{unit}s {', '.join(earlier)} and {last}" if earlier else f"{unit} {last}"
