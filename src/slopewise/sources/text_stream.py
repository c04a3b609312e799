"""Large text files, which are read on trust until one shows rows that may not be data."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from slopewise.core.data import Summary
from slopewise.sources.base import Provenance
from slopewise.sources.delimited import TextFile
from slopewise.sources.options import Conventions
from slopewise.sources.parts import AuditNeededError, Batch, InputFile
from slopewise.sources.passes import LocalRunner, Scan
from slopewise.sources.stream import StreamSource

_FILES_NAMED = 5


class TextStream(StreamSource):
    """An audit costs a pass of its own, so a clean file is spared it."""

    def __init__(
        self,
        files: Sequence[TextFile],
        provenance: Provenance,
        conventions: Conventions,
        client: object,
        task_bytes: int,
    ) -> None:
        self._texts = list(files)
        self._task_bytes = None if client is None else task_bytes
        self._pieces = self._split()
        runner = None
        if client is not None:
            from slopewise.sources.cluster import DaskCluster

            runner = DaskCluster(self._pieces, client)
        super().__init__(self._pieces, provenance, conventions, runner)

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

    def _split(self) -> list[TextFile]:
        size = self._task_bytes
        return [piece for text in self._texts for piece in (text.split(size) if size else [text])]

    def _pass(
        self,
        scan: Scan,
        summarise: Callable[[Batch], Summary],
        merge: Callable[[Summary, Summary], Summary],
    ) -> Summary:
        while True:
            try:
                return super()._pass(scan, summarise, merge)
            except AuditNeededError as needed:
                cause = needed.args[0]
            self._audit(cause)

    def _audit(self, cause: InputFile) -> None:
        # Once a second file gives cause, the rest are likely to, and each would restart the pass.
        every = any(text.findings for text in self._texts)
        self._texts[:] = [
            text.audited() if text.findings is None and (every or text.file == cause) else text
            for text in self._texts
        ]
        self._pieces[:] = self._split()  # in place, because the runner holds this list
        if isinstance(self._runner, LocalRunner):
            self._runner.forget()
