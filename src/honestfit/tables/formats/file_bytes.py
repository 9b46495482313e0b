"""The bytes of a file, readable at any offset and guarded against change."""

import gzip
import io
import os
import sys
import tempfile
import weakref
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import cast

from honestfit.errors import InputError
from honestfit.runtime import temporary
from honestfit.tables import limits
from honestfit.tables.errors import (
    damaged_file,
    file_changed,
    mostly_empty,
    row_too_long,
    unreadable_file,
)

PIECE_BYTES = 2**20  # read at a time
MOST_HELD_BYTES = 2**22  # of a copy; a longer one goes to a temporary file


@dataclass(frozen=True, eq=False)
class FileBytes:
    """A file's bytes, in memory or on disk."""

    name: str
    size: int
    content: bytes | str  # the bytes themselves, or an absolute path
    modified: int = 0  # the time of the last change on disk, in nanoseconds
    is_copy: bool = False  # a temporary file, which only this machine has

    @contextmanager
    def open(self) -> Iterator[io.BufferedIOBase]:
        if isinstance(self.content, bytes):
            yield io.BytesIO(self.content)
            return
        with self.guard(), open(self.content, "rb") as stream:
            yield stream

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Refuse a file that has changed, whatever the enclosed code read or raised."""
        self._check()
        try:
            yield
        except OSError as error:
            raise unreadable_file(self.name, error) from error
        finally:
            self._check()

    def read(self, start: int, length: int) -> bytes:
        with self.open() as stream:
            stream.seek(start)
            return stream.read(length)

    def pieces(self) -> Iterator[bytes]:
        for start in range(0, self.size, PIECE_BYTES):
            yield self.read(start, PIECE_BYTES)

    def _check(self) -> None:
        if isinstance(self.content, bytes):
            return
        try:
            status = os.stat(self.content)
        except OSError as error:
            raise InputError(
                f"{self.content} is no longer there. Keep it in place until the run ends. "
                "With --scheduler, every worker must see it at that path."
            ) from error
        if (status.st_size, status.st_mtime_ns) != (self.size, self.modified):
            raise file_changed(self.name)

    @cached_property
    def has_quotes(self) -> bool:
        """Whether a double quote occurs anywhere, so that a line end may lie inside a cell."""
        return any(b'"' in piece for piece in self.pieces())


def open_bytes(path: str, name: str) -> FileBytes:
    """Open a file, a pipe or "-" for standard input, unpacking it if it is gzipped."""
    try:
        if path == "-":
            if sys.stdin is None or sys.stdin.isatty():
                raise InputError("Nothing is piped to standard input. Give a file name.")
            file = spool(_as_it_arrives(cast(io.BufferedIOBase, sys.stdin.buffer)), name)
        elif not Path(path).is_file():
            with open(path, "rb") as pipe:
                file = spool(_as_it_arrives(pipe), name)
        else:
            file = _on_disk(os.path.abspath(path), name)
    except OSError as error:
        raise unreadable_file(name, error) from error
    if file.read(0, 2) != b"\x1f\x8b":
        return file
    with file.open() as packed, gzip.open(packed) as stream:
        try:
            return spool(iter(lambda: stream.read(PIECE_BYTES), b""), name)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise damaged_file(name, "gzip", error) from error


def _as_it_arrives(pipe: io.BufferedIOBase) -> Iterator[bytes]:
    """Yield a pipe's bytes. Waiting for a whole piece would keep a signal waiting too."""
    while piece := pipe.read1(PIECE_BYTES):
        yield piece


def spool(pieces: Iterable[bytes], name: str) -> FileBytes:
    """Keep bytes that can be read only once: in memory if few, else in a temporary file."""
    pieces, held = iter(_checked(pieces, name)), bytearray()
    for piece in pieces:
        held += piece
        if len(held) > MOST_HELD_BYTES:
            break
    else:
        return FileBytes(name, len(held), bytes(held))
    path = Path(tempfile.gettempdir(), f"honestfit-{os.urandom(8).hex()}")
    temporary.register(path)
    try:
        with open(path, "xb", opener=partial(os.open, mode=0o600)) as stream:
            stream.write(held)
            stream.writelines(pieces)
    except BaseException as error:
        temporary.remove(path)
        if isinstance(error, OSError) and error.errno:
            raise InputError(
                f"Could not copy {name} to {path.parent}: {error.strerror}. "
                "Free some space, set TMPDIR, or give a plain UTF-8 file."
            ) from error
        raise
    file = replace(_on_disk(str(path), name), is_copy=True)
    weakref.finalize(file, temporary.remove, path)
    return file


def _checked(pieces: Iterable[bytes], name: str) -> Iterator[bytes]:
    """Yield the pieces, but refuse an endless line or endless empty lines before the disk fills."""
    run = blank = 0  # bytes since the last line end, and since the last filled cell
    for piece in pieces:
        run = 0 if b"\n" in piece or b"\r" in piece else run + len(piece)
        if run > limits.MAX_LINE_BYTES:
            raise row_too_long(name)
        blank = 0 if piece.strip(b' \t\r\n,;|"') else blank + len(piece)
        if blank > 4 * limits.MAX_LINE_BYTES:
            raise mostly_empty(name)
        yield piece


def _on_disk(path: str, name: str) -> FileBytes:
    status = os.stat(path)
    return FileBytes(name, status.st_size, path, status.st_mtime_ns)
