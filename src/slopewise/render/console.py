"""Text for a console or file whose encoding lacks some of its characters."""

from __future__ import annotations

import re
import sys
import unicodedata

_STAND_INS = {
    **dict.fromkeys("─—–−", "-"),
    **dict.fromkeys("‘’", "'"),
    **dict.fromkeys("“”", '"'),
    "²": "^2",
    "³": "^3",
    "×": "x",
    "·": "*",
    "±": "+/-",
    "≤": "<=",
    "≥": ">=",
    "≈": "~",
    "∞": "Inf",
    "√": "sqrt",
    "…": "...",
}


class Printable(str):
    """Text that `print` can write, whatever the encoding of standard output."""

    def __str__(self) -> str:
        return encodable(str.__str__(self), console_encoding())


def console_encoding() -> str:
    return getattr(sys.stdout, "encoding", None) or "utf-8"


def encodable(text: str, encoding: str) -> str:
    """Symbols that the encoding lacks are spelt out, and other characters become escapes."""
    lacking = (c for c in set(text) if c.encode(encoding, "ignore").decode(encoding) != c)
    return text.translate({ord(character): _stand_in(character) for character in lacking})


def _stand_in(character: str) -> str:
    if greek := re.fullmatch(r"GREEK \w+ LETTER (\w+)", unicodedata.name(character, "")):
        return greek[1].lower() if character.islower() else greek[1].title()
    return _STAND_INS.get(character) or ascii(character)[1:-1]
