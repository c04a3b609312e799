"""Cut a text file into blocks of whole records, without ever holding more than a few."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

_COMPRESSIONS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh9": bz2, b"\xfd7zXZ\x00": lzma}
_LONGEST_RECORD = 2**20
LONGEST_LINE = 2**26


class LongLineError(Exception):
    """A line is too long to hold."""


@contextmanager
def inflated(path: Path) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """A file's contents, decompressed if need be, and the file itself."""
    with path.open("rb") as file:
        start = file.peek(8)
        library = next((c for magic, c in _COMPRESSIONS.items() if start.startswith(magic)), None)
        yield (library.open(file) if library else file), file


class Transcoded(io.RawIOBase):
    """Text in any encoding and with any line ending, as UTF-8 with line feeds."""

    def __init__(self, stream: IO[bytes], encoding: str) -> None:
        self._text = io.TextIOWrapper(stream, encoding)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._text.read(len(buffer) // 4).encode()
        buffer[: len(data)] = data
        return len(data)


def count(block: bytes, character: bytes) -> int:
    """Several times as fast as `bytes.count`."""
    if character not in block:
        return 0
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(character)))


def count_lines(block: bytes) -> int:
    """The line ends of any kind, as the parser counts them."""
    returns = count(block, b"\r")
    return count(block, b"\n") + (returns and returns - block.count(b"\r\n"))


def read_line(stream: IO[bytes]) -> bytes:
    line = stream.readline(LONGEST_LINE)
    if len(line) == LONGEST_LINE:
        raise LongLineError
    return line


def take(stream: IO[bytes], size: int) -> bytes:
    """Read `size` bytes, and on to the end of a record."""
    if isinstance(stream, io.BufferedReader) and stream.seekable():
        # Looking ahead for the line end saves copying the block to join the rest on.
        start = stream.tell()
        stream.seek(start + size)
        size += len(read_line(stream))
        stream.seek(start)
        block = stream.read(size)
    else:
        block = stream.read(size) + read_line(stream)
    quotes, rest = count(block, b'"'), bytearray()
    # A quote that stays open for this long is a stray one, which the parser will deal with.
    while quotes % 2 and len(rest) < _LONGEST_RECORD and (line := read_line(stream)):
        quotes += line.count(b'"')
        rest += line
    return block + rest if rest else block


def blocks(stream: IO[bytes], size: int, tail: int) -> Iterator[tuple[bytes, bool]]:
    """Each block, and whether it is the last. That one holds at least the last `tail` bytes."""
    block = take(stream, size)
    while following := take(stream, size):
        if len(following) < tail:
            block += following
        else:
            yield block, False
            block = following
    yield block, True
