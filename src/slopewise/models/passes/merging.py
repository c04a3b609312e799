"""The usual way to merge the summaries of two slabs."""

from __future__ import annotations

from typing import Any


def merged(first: Any, second: Any) -> Any:
    """By its own `merge` if it has one. Else tuples merge by place, dicts by key, the rest by +."""
    if hasattr(first, "merge"):
        return first.merge(second)
    if isinstance(first, tuple):
        return tuple(map(merged, first, second))
    if isinstance(first, dict):
        shared = {key: merged(first[key], second[key]) for key in first if key in second}
        return first | second | shared
    return first + second
