"""Cut a text file into portions of whole records, without ever holding more than a few."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np

from slopewise.core.errors import SlopewiseError, quoted
from slopewise.sources.files.input_file import InputFile

_LONGEST_RECORD = 2**20
LONGEST_LINE = 2**26


class LongLineError(Exception):
    """A line is too long to hold."""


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


def count(portion: bytes, character: bytes) -> int:
    """Several times as fast as `bytes.count`."""
    if character not in portion:
        return 0
    return int(np.count_nonzero(np.frombuffer(portion, np.uint8) == ord(character)))


def count_lines(portion: bytes) -> int:
    """The line ends of any kind, as the parser counts them."""
    returns = count(portion, b"\r")
    return count(portion, b"\n") + (returns and returns - portion.count(b"\r\n"))


def read_line(stream: IO[bytes]) -> bytes:
    line = stream.readline(LONGEST_LINE)
    if len(line) == LONGEST_LINE:
        raise LongLineError
    return line


def take(stream: IO[bytes], size: int) -> bytes:
    """Read `size` bytes, and on to the end of a record."""
    if isinstance(stream, io.BufferedReader) and stream.seekable():
        # Looking ahead for the line end saves copying the portion to join the rest on.
        start = stream.tell()
        stream.seek(start + size)
        size += len(read_line(stream))
        stream.seek(start)
        portion = stream.read(size)
    else:
        portion = stream.read(size) + read_line(stream)
    quotes, rest = count(portion, b'"'), bytearray()
    # A quote that stays open for this long is a stray one, which the parser will deal with.
    while quotes % 2 and len(rest) < _LONGEST_RECORD and (line := read_line(stream)):
        quotes += line.count(b'"')
        rest += line
    return portion + rest if rest else portion


def portions(stream: IO[bytes], size: int, tail: int) -> Iterator[tuple[bytes, bool]]:
    """Each portion, and whether it is the last. That one holds at least the last `tail` bytes."""
    portion = take(stream, size)
    while following := take(stream, size):
        if len(following) < tail:
            portion += following
        else:
            yield portion, False
            portion = following
    yield portion, True


@contextmanager
def opened(file: InputFile, codec: str | None) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """The text as UTF-8, and the file itself."""
    with file.read_as("text"), file.inflated() as (stream, raw):
        try:
            yield io.BufferedReader(Transcoded(stream, codec), 2**18) if codec else stream, raw
        except LongLineError:
            raise SlopewiseError(
                f"The file {file} has a line of more than {LONGEST_LINE // 2**20} MB, which is "
                "too long to be a row of a table. Save it with one line for each row."
            ) from None
        except UnicodeError:
            raise SlopewiseError(
                f"The file {file} is not all in the encoding {quoted(codec)}, or is truncated. "
                "Save it again as UTF-8, or name its encoding with encoding= (--encoding)."
            ) from None
