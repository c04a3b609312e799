"""Any text as TeX that prints it, and does nothing else."""

from __future__ import annotations

import re
import unicodedata
from functools import cache

_SPECIAL = {
    **{character: "\\" + character for character in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "`": r"\textasciigrave{}",
    '"': r"\textquotedbl{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After a line break or an \item, a bracket would open an option.
    "[": "{[}",
    "]": "{]}",
    "\u00a0": "~",
    "²": r"\textsuperscript{2}",
    "³": r"\textsuperscript{3}",
}
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho "
    "varsigma sigma tau upsilon phi chi psi omega"
)
_SMALL_GREEK = dict(zip("αβγδεζηθικλμνξοπρςστυφχψω", _GREEK.split(), strict=True))
_MATHS = {
    **{letter: f"\\{name}" for letter, name in _SMALL_GREEK.items()},
    **{letter: f"\\{_SMALL_GREEK[letter.lower()].title()}" for letter in "ΓΔΘΛΞΠΣΥΦΨΩ"},
    **{
        letter: f"\\mathrm{{{twin}}}"
        for letter, twin in zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX", strict=True)
    },
    "ο": "o",
    "−": "-",
    "×": r"\times",
    "±": r"\pm",
    "≤": r"\leq",
    "≥": r"\geq",
    "≈": r"\approx",
    "≠": r"\neq",
    "∞": r"\infty",
    "√": r"\surd",
    "∑": r"\Sigma",
    "→": r"\rightarrow",
    "′": "'",
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327\u0328",
        "`'^~=u.\"rHvdck",
        strict=True,
    )
)
_TABLE = str.maketrans(_SPECIAL | {symbol: f"${maths}$" for symbol, maths in _MATHS.items()})
_LIGATURE = re.compile(r"([-,'])(?=\1)")
_HATTED = re.compile(r"([A-Za-z]|\$\\[A-Za-z]+\$)([\u0302\u0304])")
_UNBROKEN = re.compile(r"[^ ]{16}(?=[^ ]{8})")
# Control characters in users' text are spelt out, so this one is free to mark where it may break.
_BREAK = "\0"


def escaped(text: str) -> str:
    text = _UNBROKEN.sub(lambda run: run[0] + _BREAK, unicodedata.normalize("NFC", text))
    text = _LIGATURE.sub(r"\1{}", text.translate(_TABLE))
    text = _HATTED.sub(lambda found: f"\\{_ACCENTS[found[2]]}{{{found[1]}}}", text)
    return text.replace(_BREAK, r"\allowbreak{}")


def stand_ins(source: str) -> str:
    """Preamble lines that give pdfTeX something to print for each character that it lacks."""
    lines = [
        rf"\ifcsname u8:\detokenize{{{character}}}\endcsname\else"
        rf"\DeclareUnicodeCharacter{{{ord(character):04X}}}{{{_stand_in(character)}}}\fi"
        for character in sorted(set(source))
        if not character.isascii()
    ]
    return "\n".join([r"\ifPDFTeX", *lines, "\\fi\n"]) if lines else ""


@cache
def _stand_in(character: str) -> str:
    """The character built from its parts, or else its code point."""
    form = unicodedata.decomposition(character).partition(" ")[0]
    parts = unicodedata.normalize("NFKD", character)
    letters = "".join(part for part in parts if not unicodedata.combining(part))
    text = escaped(letters)
    if not letters or not text.isascii():
        return f"{{[U+{ord(character):04X}]}}\\allowbreak{{}}"
    # TeX can put a mark under an accented letter, but no accent over a marked one.
    for accent in filter(None, map(_ACCENTS.get, reversed(parts))):
        text = f"\\{accent}{{{text}}}"
    raised = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}.get(form)
    return f"{raised}{{{text}}}" if raised else text
