"""Columns of text."""

from __future__ import annotations

from dataclasses import dataclass

from slopewise.core.data import Coded, Variable
from slopewise.sources.memory import Column

LOGICAL = ("FALSE", "TRUE")


@dataclass(frozen=True)
class Conventions:
    na: tuple[str, ...] = ()


IN_MEMORY = Conventions()


def text_column(name: str, cells: Coded, conventions: Conventions) -> Column:
    return Column.holding(Variable(name, "text"), cells)
