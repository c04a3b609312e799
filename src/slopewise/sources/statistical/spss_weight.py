"""The column that an SPSS file has switched on as its weight, which pyreadstat does not report.

The records are those of the GNU PSPP Developers Guide.
"""

from __future__ import annotations

import io
import struct
from collections.abc import Sequence
from pathlib import Path

_SYSTEM_HEADER_BYTES = 176
_PORTABLE_HEADER_CHARACTERS = 464
_PORTABLE_LINE = 80


def system_weight(path: Path, numeric: Sequence[str]) -> str | None:
    """The weight of a .sav or .zsav file whose numeric columns are these, in order."""
    with path.open("rb") as file:
        header = file.read(_SYSTEM_HEADER_BYTES)
        order = "<" if header[64] else ">"  # The layout code here is 2 or 3.
        (index,) = struct.unpack_from(f"{order}i", header, 76)
        # The index counts records from 1, and a column of text has one for every eight bytes.
        widths = []
        for _ in range(index):
            tag, width, has_label, missing_values = struct.unpack(f"{order}4i16x", file.read(32))
            if tag != 2:
                raise ValueError("its weight is not one of its columns")
            label = struct.unpack(f"{order}i", file.read(4))[0] if has_label else 0
            file.seek(label + -label % 4 + 8 * abs(missing_values), io.SEEK_CUR)
            widths.append(width)
    if widths and widths[-1]:
        raise ValueError("its weight is a column of text")
    return numeric[widths.count(0) - 1] if widths else None


def portable_weight(path: Path) -> str | None:
    """The weight of a .por file."""
    with path.open("rb") as file:
        lines = file.read(4096).splitlines()
    text = b"".join(line.ljust(_PORTABLE_LINE) for line in lines).decode("latin-1")
    # A version letter, a date and a time come first, and then records that start with a digit.
    rest = _string(_string(text[_PORTABLE_HEADER_CHARACTERS + 1 :])[1])[1]
    while rest[0] in "12345":
        rest = _string(rest[1:])[1] if rest[0] in "123" else rest.partition("/")[2]
    return _string(rest[1:])[0] if rest[0] == "6" else None


def _string(text: str) -> tuple[str, str]:
    """A string that follows its length in base 30, and the text after it."""
    digits, _, rest = text.partition("/")
    length = int(digits, 30)
    return rest[:length], rest[length:]
