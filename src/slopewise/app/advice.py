"""Find the code that the library offers for pasting, so that the page can apply it with a click.

Each piece of advice is a change to one part of an analysis: `read`, `step`, `model`, `scale`,
`formula` or `term`. The page offers it only where it would change something.
"""

from __future__ import annotations

import re
from ast import literal_eval
from collections.abc import Iterator
from html import unescape
from typing import Any, get_args

import slopewise as sw
from slopewise.stored.description import MODELS, READING

_TEXT = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_ATOM = rf"(?:{_TEXT}|-?\d+(?:\.\d+)?|True|False)"
_NAME = r"(?:[\w.]+|`(?:[^`\\]|\\.)+`)"
_KEYWORD = re.compile(rf"\b([a-z_]+)=({_ATOM}|\[{_ATOM}(?:, ?{_ATOM})*\])")
_FILTER = re.compile(rf"\bdata\.filter\(({_TEXT})\)")
_TERM = re.compile(
    rf"\bwithin\({_NAME}, {_NAME}\) \+ between\({_NAME}, {_NAME}\)|\(1 \| {_NAME}\)"
    rf"|\b(?:factor|as\.numeric)\({_NAME}\)|\bI\({_NAME}\^\d+\)"
)
_SHEETS = re.compile(r"could be meant: (.*)\. Choose one")
_FAMILIES = "|".join(get_args(sw.choices.Family))
_FAMILY = re.compile(rf"(?:^|--family |')({_FAMILIES})(?:$|['),.])")
_PARTS = dict.fromkeys(READING.split(), "read") | dict.fromkeys(MODELS["glm"][1].split(), "model")

Advice = dict[str, Any]


def advice_in_html(html: str) -> list[Advice]:
    """`code` is the text of the element that each piece was found in."""
    codes = dict.fromkeys(map(unescape, re.findall("<code>(.*?)</code>", html)))
    return [{"code": code, **each} for code in codes for each in _in_code(code)]


def _in_code(code: str) -> list[Advice]:
    if re.fullmatch(_TEXT, code) and "~" in code:
        return [{"formula": formula} for formula in _values(code)]
    if code in get_args(sw.choices.Method) and "_" in code:
        return [{"scale": {"call": "standardize", "method": code}}]
    return advice_in(code)


def advice_in(message: str) -> list[Advice]:
    found: list[Advice] = []
    for sheets in _SHEETS.findall(message):
        found += [{"read": {"sheet": name[1:-1]}} for name in re.findall(_TEXT, sheets)]
    for name, text in _KEYWORD.findall(message):
        found += [{_PARTS[name]: {name: value}} for value in _values(text) if name in _PARTS]
    for text in _FILTER.findall(message):
        found += [{"step": {"step": "filter", "condition": value}} for value in _values(text)]
    found += [{"model": {"family": family}} for family in _FAMILY.findall(message)]
    found += [{"term": term} for term in _TERM.findall(message)]
    return [each for i, each in enumerate(found) if each not in found[:i]]


def _values(literal: str) -> Iterator[Any]:
    """Nothing, if users' text only looked like a literal."""
    try:
        yield literal_eval(literal)
    except (SyntaxError, ValueError):
        return
