"""Advice that can be pasted: users' values, whole and quoted for Python and for their shell."""

from __future__ import annotations

import shlex


def keyword(name: str, value: object) -> str:
    """A keyword argument, such as `sheet='Wave 2'`."""
    return f"{name}={value!r}"


def option(name: str, value: object) -> str:
    """An option of the command, such as `--sheet 'Wave 2'`."""
    return f"{name} {shlex.quote(str(value))}"
