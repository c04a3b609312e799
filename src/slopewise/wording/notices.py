"""A caution in two parts, since a paper gives the fact and leaves out the advice."""

from __future__ import annotations

from typing import NamedTuple

from slopewise.document.inline import Text
from slopewise.document.nodes import Paragraph
from slopewise.document.text import joined


class Notice(NamedTuple):
    fact: Text
    advice: Text = ()
    warns: bool = True
    """False for a remark that only informs."""

    @property
    def paragraph(self) -> Paragraph:
        return Paragraph(joined([self.fact, self.advice]), "caution" if self.warns else "note")
