"""What every question to a model starts from: the fit in its units, and the user's words for it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from slopewise.core.arrays import Ints
from slopewise.core.frozen import frozen
from slopewise.document.inline import Style, Text
from slopewise.document.nodes import Node
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit
from slopewise.results.table import Explanation, Table
from slopewise.sources.memory import index_of
from slopewise.wording.vocabulary import Vocabulary


@frozen
class Subject:
    scaled: Scaled
    words: Vocabulary

    @property
    def fit(self) -> Fit:
        return self.scaled.fit

    @property
    def inputs(self) -> Sequence[Path]:
        """The files that no output may replace, and the folders and patterns that none may join."""
        return self.fit.sample.selection.source.files if self.fit.sample else ()

    def index_at(self, places: Ints) -> Any:
        """What pandas calls the rows of the data at these places, which count from 0."""
        index = index_of(self.fit.sample.selection.source) if self.fit.sample else None
        return places if index is None else index[places]

    def table(
        self,
        columns: Mapping[str, Any],
        title: str | None = None,
        notes: Callable[[], Sequence[Text]] = tuple,
        sentences: Callable[[], Sequence[Node]] = tuple,
        styles: Mapping[str, Style] | None = None,
        also_from: Sequence[Path] = (),
    ) -> Table:
        return Table(columns, title, notes, sentences, styles, (*self.inputs, *also_from))

    def explanation(self, nodes: Sequence[Node]) -> Explanation:
        return Explanation(lambda: nodes, self.inputs)
