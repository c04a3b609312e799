"""Answer a keyword that other programs have with the way to do the same here."""

from __future__ import annotations

from collections.abc import Iterable

from slopewise.core.errors import SlopewiseError, nearest, quoted, unknown

_ELSEWHERE = {
    "To fit some of the rows, give sw.read(data).filter('age >= 18') as the data.": (
        "subset filter where query exclude"
    ),
    "For robust errors, give se='robust'.": "robust cov_type vcov vce",
    "For betas, call standardize() on the model.": "standardize std beta",
    "For a model in each group, use sw.lm_by.": "by group_by",
    "Rows with a missing value are always dropped.": "missing na_action dropna",
}


def unknown_keyword(name: str, known: Iterable[str]) -> SlopewiseError:
    ways = {word: way for way, words in _ELSEWHERE.items() for word in words.split()}
    if near := nearest(name.lower(), ways, cutoff=0.85):
        return SlopewiseError(f"There is no keyword {quoted(name)}. {ways[near]}")
    return unknown("keyword", name, known)
