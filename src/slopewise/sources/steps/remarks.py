"""What steps did to the rows, in sentences that every result repeats."""

from __future__ import annotations

from collections.abc import Sequence

from slopewise.core.errors import listed
from slopewise.sources.steps.computing import Filtering
from slopewise.sources.steps.lengthening import Lengthening
from slopewise.sources.steps.recoding import Recoding
from slopewise.sources.steps.step import Counts, Preparation

_Counted = Sequence[tuple[Preparation, Counts | None]]


def remarks(counted: _Counted) -> list[str]:
    idle = [
        s.column for s, counts in counted if isinstance(s, Recoding) and counts and s.idle(counts)
    ]
    said = list(filter(None, row_remarks(counted)))
    return said + [f"Recoding found nothing to change in {listed(idle, 4)}."] * bool(idle)


def row_remarks(counted: _Counted) -> list[str | None]:
    """For each step, what it did to the rows, if anything."""
    said: list[str | None] = []
    for step, counts in counted:
        if isinstance(step, Filtering) and counts:
            said.append(_exclusion(step, counts, first=not any(said)))
        elif isinstance(step, Lengthening) and counts:
            said.append(
                f"Each of the {_rows(counts['before'])} became {len(step.columns):,}, one for each "
                f"value of {step.names_to}."
            )
        else:
            said.append(None)
    return said


def _exclusion(step: Filtering, counts: Counts, first: bool) -> str:
    false, missing = counts["false"], counts["missing"]
    among = f"the {_rows(counts['before'])}" + (" in the data" if first else " left")
    why = f"({step.reason})" if step.reason else f"for not meeting {step.expression.text}"
    text = f"Of {among}, {f'{false:,}' if false else 'none'} {_was(false)} excluded {why}"
    if missing:
        more = f", and {missing:,} more" if false else f", but {missing:,} {_was(missing)}"
        text += f"{more} for a missing value in {' or '.join(step.reads) or 'the condition'}"
    return text + "."


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def _was(count: int) -> str:
    return "were" if count > 1 else "was"
