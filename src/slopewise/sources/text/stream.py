"""Large text files, which are read on trust until one shows rows that may not be data."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain

from slopewise.core.data import Merge, Summary
from slopewise.sources.base import BaseSource, Provenance
from slopewise.sources.files.input_file import InputFile
from slopewise.sources.streaming.parts import AuditNeededError, OfBatch, StreamPart
from slopewise.sources.streaming.passes import Scan
from slopewise.sources.streaming.stream import StreamSource
from slopewise.sources.text.delimited import TextFile, open_text

TASK_BYTES = 2**25
"""How much of a large text file one task on a cluster reads."""
_FILES_NAMED = 5


def open_texts(files: Sequence[InputFile], provenance: Provenance, client: object) -> BaseSource:
    parts = [open_text(file, provenance.options) for file in files]
    first = parts[0]
    provenance = provenance.noting(*first.notes, labels=first.head.labels)
    if len(parts) == 1 and first.small and client is None:
        return first.in_memory(provenance)
    # What one file settles holds for all, unless another settles it differently.
    marks = {part.parser.conventions.decimal for part in parts} - {None}
    doubt = len(marks) > 1 or (not marks and any(p.parser.conventions.doubt_points for p in parts))
    decimal = marks.pop() if len(marks) == 1 else None
    conventions = replace(first.parser.conventions, decimal=decimal, doubt_points=doubt)
    parts = [replace(part, parser=replace(part.parser, conventions=conventions)) for part in parts]
    return TextStream(parts, provenance, client)


class TextStream(StreamSource):
    """An audit costs a pass of its own, so a clean file is spared it."""

    def __init__(self, files: list[TextFile], provenance: Provenance, client: object) -> None:
        self._texts, self.remote = files, client is not None
        super().__init__(self._split(), provenance, files[0].parser.conventions, client)

    @property
    def omissions(self) -> Sequence[str]:
        if len(self._texts) == 1:
            return self._texts[0].omissions
        files = [text for text in self._texts if text.omissions]
        said = [f"In {t.file}: {' '.join(t.omissions)}" for t in files[:_FILES_NAMED]]
        if rest := files[_FILES_NAMED:]:
            lines = sum(len(text.findings.left_out) for text in rest if text.findings)
            said.append(
                f"There are such remarks on {len(rest):,} more of the files, with {lines:,} "
                f"{'line' if lines == 1 else 'lines'} left out below their names."
            )
        return said

    def worth_spelling(self) -> Collection[str]:
        """Spellings are slow to read, so the top of the first file has to show the need."""
        return self._texts[0].coded_at_the_top()

    def _split(self) -> list[StreamPart]:
        pieces = (text.split(TASK_BYTES) if self.remote else [text] for text in self._texts)
        return list(chain.from_iterable(pieces))

    def _pass(self, scan: Scan, each: OfBatch[Summary], merge: Merge[Summary]) -> Summary:
        while True:
            try:
                return super()._pass(scan, each, merge)
            except AuditNeededError as needed:
                self._audit(needed.args[0])

    def _audit(self, cause: InputFile) -> None:
        # Once a second file gives cause, the rest are likely to, and each would restart the pass.
        every = any(text.findings for text in self._texts)
        self._texts[:] = [
            text.audited() if text.findings is None and (every or text.file == cause) else text
            for text in self._texts
        ]
        self._parts[:] = self._split()  # in place, because the runner holds this list
        self._runner.forget()
