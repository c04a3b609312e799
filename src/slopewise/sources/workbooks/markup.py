"""What the markup of a sheet says and its values do not: hidden rows, formulas and extent."""

from __future__ import annotations

import io
import posixpath
import re
import struct
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from xml.etree import ElementTree

_MOST_EMPTY_CELLS = 30_000_000
"""A sheet is loaded as a full rectangle, at 32 bytes a cell."""

_HIDDEN = re.compile(rb'<(?:\w+:)?row (?=[^>]*\bhidden="(?:1|true)")[^>]*\br="(\d+)"')
_FAR_COLUMN = re.compile(rb' r="[A-Z]{2}')
_FILLED = re.compile(rb' r="([A-Z]+)(\d+)"[^>]*(?<!/)><(?!/)')
_FORMULA = re.compile(
    rb' r="([A-Z]+\d+)"([^>]*)><(?:\w+:)?f\b(?:[^>]*/>|[^>]*>[^<]*<[^>]*>)(?:<(?:\w+:)?v>([^<]*))?'
)
_ANY_FORMULA = re.compile(rb"</(?:\w+:)?f>| t=\"shared\"")
_FILE_PASS = re.compile(rb"\x09\x08\x10\x00.{16}(?:\x86\x00\x00\x00)?\x2f\x00", re.DOTALL)
"""In an .xls file, the record that starts a workbook and then the one that locks it."""
_DIMENSIONS = re.compile(rb"\x94\x01\x10(.{16})", re.DOTALL)
"""The record BrtWsDim of an .xlsb sheet."""
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


@dataclass
class Markup:
    hidden: list[int] = field(default_factory=list)
    """Rows, from 1."""
    unstored: list[str] = field(default_factory=list)
    """The cells with a formula but no value."""
    zeros: list[str] = field(default_factory=list)
    """The cells with a formula, if all store 0, as programs do that cannot calculate."""
    outpost: str | None = None
    """A cell so far from the rest that the sheet cannot be loaded."""


def read_markup(content: bytes, sheet: str) -> Markup:
    """An .xls file has no markup, and is too small for a cell to lie far out."""
    if archive := _archive(content):
        if "xl/workbook.xml" in archive.namelist():
            return _excel(archive, _member(archive, sheet))
        if "content.xml" in archive.namelist():
            return _open_document(archive.read("content.xml"), sheet)
    return Markup()


def is_encrypted(content: bytes) -> bool:
    if archive := _archive(content):
        manifest = "META-INF/manifest.xml"
        return manifest in archive.namelist() and b"encryption-data" in archive.read(manifest)
    return "EncryptedPackage".encode("utf-16-le") in content or bool(_FILE_PASS.search(content))


def outpost_of_book(content: bytes) -> str | None:
    """A cell that lies too far out, on any sheet of an .ods or .xlsb file."""
    if archive := _archive(content):
        for member in archive.infolist():
            for rows, columns in _extents(archive, member.filename):
                if rows * columns > _MOST_EMPTY_CELLS + member.file_size:
                    return f"near row {rows} and column {columns}"
    return None


def _archive(content: bytes) -> zipfile.ZipFile | None:
    return zipfile.ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None


def _extents(archive: zipfile.ZipFile, member: str) -> Iterator[tuple[int, int]]:
    if member.startswith("xl/worksheets/") and member.endswith(".bin"):
        with archive.open(member) as stream:
            if found := _DIMENSIONS.search(stream.read(512)):
                _, last_row, _, last_column = struct.unpack("<4I", found[1])
                yield last_row + 1, last_column + 1
    elif member == "content.xml":
        for table in ElementTree.fromstring(archive.read(member)).iter(f"{_TABLE}table"):
            rows = height = width = 0
            for row in table.iter(f"{_TABLE}table-row"):
                rows, columns = rows + int(row.get(f"{_TABLE}number-rows-repeated", 1)), 0
                for cell in row:
                    columns += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                    if cell.get(f"{_OFFICE}value-type"):
                        height, width = rows, max(width, columns)
            yield height, width


def _member(archive: zipfile.ZipFile, sheet: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    entry = next(each for each in sheets if each.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    return posixpath.normpath(posixpath.join("/xl", target))[1:]


def _pieces(archive: zipfile.ZipFile, member: str) -> Iterator[bytes]:
    """A sheet's XML, cut between rows."""
    with archive.open(member) as stream:
        rest = b""
        while more := stream.read(2**22):
            piece, mark, rest = (rest + more).rpartition(b"row>")
            yield piece + mark
        yield rest


def _excel(archive: zipfile.ZipFile, member: str) -> Markup:
    markup, wide, calculated = Markup(), False, False
    for piece in _pieces(archive, member):
        wide = wide or bool(_FAR_COLUMN.search(piece))
        if b'hidden="1"' in piece or b'hidden="true"' in piece:
            markup.hidden += map(int, _HIDDEN.findall(piece))
        for cell, kind, value in _FORMULA.findall(piece) if _ANY_FORMULA.search(piece) else ():
            # A formula whose result is empty text has that type.
            if not value and b't="str"' not in kind:
                markup.unstored.append(cell.decode())
            elif not (calculated := calculated or value != b"0"):
                markup.zeros.append(cell.decode())
    if calculated or b'fullCalcOnLoad="1"' not in archive.read("xl/workbook.xml"):
        markup.zeros.clear()
    if wide:
        markup.outpost = _outpost(archive, member)
    return markup


def _outpost(archive: zipfile.ZipFile, member: str) -> str | None:
    count, rightmost, lowest = 0, (b"A", b"1"), (b"A", b"1")
    for piece in _pieces(archive, member):
        if cells := _FILLED.findall(piece):
            count, lowest = count + len(cells), cells[-1]
            rightmost = max(rightmost, *cells, key=lambda cell: (len(cell[0]), cell[0]))
    width = reduce(lambda number, letter: 26 * number + letter - 64, rightmost[0], 0)
    if width * int(lowest[1]) <= _MOST_EMPTY_CELLS + 10 * count:
        return None
    return b"".join(lowest if int(lowest[1]) > count else rightmost).decode()


def _open_document(content: bytes, sheet: str) -> Markup:
    markup = Markup()
    if not re.search(rb'visibility="(?:collapse|filter)"|:formula=', content):
        return markup
    tables = ElementTree.fromstring(content).iter(f"{_TABLE}table")
    table = next(each for each in tables if each.get(f"{_TABLE}name") == sheet)
    number = 1
    for row in table.iter(f"{_TABLE}table-row"):
        repeats = int(row.get(f"{_TABLE}number-rows-repeated", 1))
        if row.get(f"{_TABLE}visibility", "visible") != "visible":
            markup.hidden += range(number, number + repeats)
        markup.unstored += [
            f"row {number}"
            for cell in row
            if cell.get(f"{_TABLE}formula") and not (len(cell) or cell.get(f"{_OFFICE}value-type"))
        ]
        number += repeats
    return markup
