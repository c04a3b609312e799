"""Tell a file's format from its first bytes, and check that against its name."""

from __future__ import annotations

import re
from typing import NamedTuple

from slopewise.core.errors import SlopewiseError
from slopewise.sources.files.input_file import InputFile


class Format(NamedTuple):
    key: str
    title: str
    extensions: tuple[str, ...]
    signature: bytes
    """A regular expression for how the file starts."""


TEXT = Format("text", "plain text", (".csv", ".tsv", ".txt", ".tab"), b"")
FORMATS = (
    Format(
        "workbook",
        "an Excel or ODS workbook",
        (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
        rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    ),
    Format("parquet", "a Parquet file", (".parquet", ".pq"), rb"PAR1[\x00-\x08\x0e-\x1f]"),
    Format(
        "arrow", "an Arrow file", (".arrow", ".feather", ".ipc", ".arrows"), rb"ARROW1\0|\xff{4}"
    ),
    Format("sav", "an SPSS file", (".sav", ".zsav"), rb"\$FL[23]"),
    Format("por", "an SPSS portable file", (".por",), rb".{0,60}ASCII SPSS PORT FILE"),
    Format("dta", "a Stata file", (".dta",), rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01"),
    Format("sas7bdat", "a SAS file", (".sas7bdat",), rb"\0{12}\xc2\xea\x81\x60"),
    Format("xport", "a SAS transport file", (".xpt",), rb"HEADER RECORD\*{7}LIB"),
    Format(
        "r",
        "an R file",
        (".rds", ".rdata", ".rda"),
        rb"RD[XAB][23]\n|X\n\0\0\0|A\r?\n[23]\r?\n\d{6}",
    ),
    TEXT,
)
_NOT_TABLES = {
    rb"%PDF-": "a PDF document",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|table|\?xml)": "a web page or XML",
    rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"[^"\n]*"\s*:': "JSON",
    rb"\{\\rtf": "rich text",
    rb"version https://git-lfs": "a Git LFS pointer",
}
_ENCRYPTED = rb"\x1c\0{7}ENCRYPTED|PARE[\x00-\xff]{0,3}\0"
"""How SPSS and Parquet files start if they need a password or a key."""
_COMPRESSED = (".gz", ".bz2", ".xz")


def by_name(name: str) -> Format | None:
    name = name.lower()
    stem = name.rpartition(".")[0] if name.endswith(_COMPRESSED) else name
    return next((known for known in FORMATS if stem.endswith(known.extensions)), None)


def format_of(file: InputFile) -> Format:
    with file.read_as("data"), file.inflated() as (stream, raw):
        start, compressed = stream.read(512), stream is not raw
    if not start:
        raise SlopewiseError(f"There are no data in the file {file}: it is empty.")
    if re.match(_ENCRYPTED, start):
        raise file.locked()
    for signature, what in _NOT_TABLES.items():
        if re.match(signature, start):
            raise SlopewiseError(
                f"The file {file} holds {what}, not a table. Save the data as CSV or Excel."
            )
    found = next(known for known in FORMATS if re.match(known.signature, start, re.DOTALL))
    if file.name.lower().endswith(".zip") or (compressed and found.key not in ("text", "r")):
        raise SlopewiseError(f"The file {file} is a compressed archive. Unpack it first.")
    claimed = by_name(file.name) or found
    if claimed is found:
        return found
    if found is TEXT and b"\0" in start and not start.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise SlopewiseError(
            f"The file {file} is named as {claimed.title}, but it is not one, or it is damaged. "
            "Save or copy it again."
        )
    raise SlopewiseError(
        f"The file {file} is mislabelled: it is named as {claimed.title}, but it is "
        f"{found.title}. Rename it to end in {found.extensions[0]}."
    )
