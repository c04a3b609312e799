"""The pictures that go beside a LaTeX or Markdown file."""

from __future__ import annotations

import re
from hashlib import sha256

from slopewise.document.nodes import Figure


class Attachments:
    """Collects pictures under names such as `results-figure-1-3fa9c2d1.pdf`.

    A name ends in a digest of its picture, so it never stands for another file, and an earlier
    report keeps its own figures whatever is written later.
    """

    def __init__(self, stem: str) -> None:
        # Only these characters mean nothing to TeX or in a link.
        self._stem = "-".join(re.findall(r"[A-Za-z0-9]+", stem))[:60] or "report"
        self.files: dict[str, bytes] = {}

    def add(self, figure: Figure, kind: str) -> str:
        from slopewise.render.figures import encoded

        data = encoded(figure, kind)
        name = f"{self._stem}-figure-{len(self.files) + 1}-{sha256(data).hexdigest()[:8]}.{kind}"
        self.files[name] = data
        return name
