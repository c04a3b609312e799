"""The formulas that --x, --m and --y stand for."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence


def formulas_of(
    x: str,
    mediators: Sequence[str],
    y: str,
    covariates: Sequence[str],
    serial: bool,
    columns: Collection[str],
) -> list[str]:
    """Every equation has the cause and all the covariates, so the paths add up to the total."""

    def term(name: str) -> str:
        """A column goes in backticks if it needs them, and a call such as log(x) stays one."""
        if re.fullmatch(r"[^\W\d][\w.]*", name) or ("(" in name and name not in columns):
            return name
        return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"

    def formula(outcome: str, before: Sequence[str]) -> str:
        return f"{term(outcome)} ~ {' + '.join(map(term, [x, *before, *covariates]))}"

    own = (formula(m, mediators[:i] if serial else []) for i, m in enumerate(mediators))
    return [*own, formula(y, mediators)]
