"""Advice that can be pasted: users' values, whole and quoted for Python and for their shell."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable

_PLAIN_WORD = re.compile(r"[\w-]+", re.ASCII)
_BACKTICKED = r"`(?:[^`\\]|\\.)+`"
_PYTHON_TEXT = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_SHELL_TEXT = r"""(?:'[^']*'|"[^"]*")(?:'[^']*'|"[^"]*"|\^[%!]|\\')*"""

ADVICE = re.compile(
    rf"((?<!\S)--[a-z-]+[ =](?:{_SHELL_TEXT}|\d+\b)"
    rf"|\b[a-z_]+=(?:{_PYTHON_TEXT}|\[{_PYTHON_TEXT}(?:, {_PYTHON_TEXT})*\])"
    rf"|\bdata\.filter\({_PYTHON_TEXT}\)"
    rf"|\b[a-z.]+\({_BACKTICKED}\))"
)
"""Finds what this module quoted in a message, which a document must then neither wrap nor alter."""


def read_option(name: str, value: object, in_shell: str) -> str:
    """A keyword of `read`, and the option of the command that says the same."""
    return f"sw.read(..., {name}={value!r}) or --{name.replace('_', '-')} {in_shell}"


def keeping(condition: str) -> str:
    """The step that keeps only some rows, in Python and for the command."""
    return f"data.filter({condition!r}) or --where {argument(condition)}"


def word(value: object) -> str:
    """One argument of a command, in quotes unless it is a plain word."""
    return str(value) if _PLAIN_WORD.fullmatch(str(value)) else argument(str(value))


def argument(text: str) -> str:
    """Text in the quotes under which the user's shell passes it on, and runs none of it."""
    return _shell_quoting()(text)


def formula(text: str) -> str | None:
    """A formula in quotes that Python and the user's shell read alike, if there are any."""
    if not text.isprintable() or "\\" in text:
        return None
    if set(text).isdisjoint('"`$!%“”„'):
        return f'"{text}"'
    return argument(text) if argument(text) == repr(text) else None


def column(name: str) -> str:
    """A column's name as a formula spells it."""
    if name.replace(".", "a").isidentifier() and not re.fullmatch(r"TRUE|FALSE|\.(\d.*)?", name):
        return name
    return fragment("`" + re.sub(r"[\\`]", r"\\\g<0>", name) + "`")


def fragment(code: str) -> str:
    """Part of a formula, whose names hold nothing that would end the quotes it is pasted into."""
    return re.sub(_BACKTICKED, lambda name: _without_quotes(name[0]), code, flags=re.DOTALL)


def as_factor(name: str) -> str:
    """What to write in a formula to treat a column as categories."""
    call = f"factor({column(name)})"
    return call + backticks_need_quotes(call)


def level(text: str) -> str:
    """A level as a formula spells it."""
    return '"' + _without_quotes(text.replace("\\", "\\\\"), also="$`") + '"'


def backticks_need_quotes(code: str) -> str:
    """Words to follow part of a formula, since shells run or eat backticks in double quotes."""
    if "`" not in code or _shell_quoting() is _for_cmd:
        return ""
    return " (with the formula in single quotes)"


def _without_quotes(text: str, also: str = "") -> str:
    """With R's escapes, which Python reads too."""

    def spelt(character: str) -> str:
        if character in "'\"‘’‚‛" + also or not character.isprintable():
            code = ord(character)
            return f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"
        return character

    return "".join(map(spelt, text))


def _shell_quoting() -> Callable[[str], str]:
    if sys.platform != "win32" or "MSYSTEM" in os.environ:  # Git Bash sets this.
        return _for_posix
    # cmd sets PROMPT, and PowerShell adds to Windows' two folders of modules. Doubt goes to
    # PowerShell, because its quoting runs nothing in cmd, while the reverse is not so.
    modules = os.environ.get("PSMODULEPATH", "").split(";")
    return _for_cmd if "PROMPT" in os.environ and len(modules) < 3 else _for_powershell


def _for_posix(text: str) -> str:
    if text.isprintable():
        return "'" + text.replace("'", "'\"'\"'") + "'"
    # A control character can be neither shown nor copied, so the shell has to make it.
    octets = text.encode(errors="backslashreplace")
    spelt = re.sub(rb"[^A-Za-z0-9 ]", lambda octet: b"\\%03o" % octet[0][0], octets)
    return f"\"$(printf '{spelt.decode()}')\""


def _for_cmd(text: str) -> str:
    """cmd expands variables even inside quotes, so their signs are escaped outside."""
    pieces = re.split(r"([%!])", "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text))
    # A program reads backslashes before a quote as escapes, unless they are doubled.
    quoted = (re.sub(r'(\\+)(?="|\Z)', r"\1\1", piece).replace('"', '""') for piece in pieces)
    return "".join(f"^{p}" if i % 2 else f'"{p}"' for i, p in enumerate(quoted))


def _for_powershell(text: str) -> str:
    def spelt(character: str) -> str:
        # A pair of percent signs would name a variable to cmd.
        if not character.isprintable() or (character == "%" and text.count("%") > 1):
            return f"$([char]::ConvertFromUtf32({ord(character)}))"
        return '""' if character == '"' else "`" * (character in "`$“”„") + character

    return '"' + "".join(map(spelt, text)) + '"'
