"""Text files as UTF-8 with lines that end in a line feed."""

import codecs
from collections.abc import Iterator

from honestfit.errors import InputError
from honestfit.tables.errors import not_text
from honestfit.tables.formats.file_bytes import FileBytes, spool

# Given more to choose from, the library picks wrong code pages for short cells.
_ENCODINGS = ["ascii", "utf-8", "utf-16", "cp1252"]
_HEAD_BYTES = 2**16
# The detector holds the whole file in memory, so a larger file is UTF-8 unless --encoding is given.
_MOST_DETECTED_BYTES = 2**26


def as_utf8(file: FileBytes, encoding: str | None) -> tuple[FileBytes, list[str]]:
    """Return the file in UTF-8, copied only if it must be, and notes on reading it."""
    try:
        codec = codecs.lookup(encoding or _detect(file)).name
        "".encode(codec)  # refuses codecs that are not for text
    except LookupError:
        raise InputError(
            f"--encoding {encoding!r} is unknown. Give a name such as utf-8 or cp1252."
        ) from None
    notes = []
    if codec not in ("ascii", "utf-8"):
        file = spool(_recoded(file, codec), file.name)
        notes.append(f"Read the text as {codec} (--encoding).")
    head = file.read(0, _HEAD_BYTES)
    if 4 * head.count(b"\0") > len(head):
        raise not_text(file.name)
    # Old Mac programs end their lines with a carriage return alone.
    if head.count(b"\r") > 2 * head.count(b"\n") + 1 or (b"\r" in head and b"\n" not in head):
        file = spool((piece.replace(b"\r", b"\n") for piece in file.pieces()), file.name)
    return file, notes


def _detect(file: FileBytes) -> str:
    """Return the name of the file's encoding."""
    if file.size > _MOST_DETECTED_BYTES:
        return "utf_8"
    import chardet

    whole = file.read(0, file.size)
    found = chardet.detect(whole, max_bytes=len(whole), include_encodings=_ENCODINGS)["encoding"]
    if found is None:
        raise not_text(file.name)
    return found


def decoded(lines: bytes, name: str) -> str:
    """Return whole lines of a file that `as_utf8` has accepted, as text."""
    try:
        return lines.decode()
    except UnicodeDecodeError as error:
        raise not_text(name, "UTF-8") from error


def _recoded(file: FileBytes, codec: str) -> Iterator[bytes]:
    try:
        for text in codecs.iterdecode(file.pieces(), codec):
            yield text.encode()
    except UnicodeError as error:
        raise not_text(file.name, codec) from error
