"""Text files as UTF-8 with lines that end in a line feed."""

import codecs
from collections.abc import Iterator

import chardet

from honestfit.errors import InputError
from honestfit.tables.errors import not_text
from honestfit.tables.formats.blobs import Blob, spool

# Given more to choose from, the library picks wrong code pages for short cells.
_ENCODINGS = ["ascii", "utf-8", "utf-16", "cp1252"]
_HEAD_BYTES = 2**16
# The detector holds the whole file in memory, so a larger file is UTF-8 unless --encoding is given.
_MOST_DETECTED_BYTES = 2**26


def as_utf8(blob: Blob, encoding: str | None) -> tuple[Blob, list[str]]:
    """Return the file in UTF-8, which is the same blob wherever possible, and notes on reading."""
    try:
        codec = codecs.lookup(encoding or _detect(blob)).name
        "".encode(codec)  # refuses codecs that are not for text
    except LookupError:
        raise InputError(
            f"--encoding {encoding!r} is unknown. Give a name such as utf-8 or cp1252."
        ) from None
    notes = []
    if codec not in ("ascii", "utf-8"):
        blob = spool(_recoded(blob, codec), blob.name)
        notes.append(f"Read the text as {codec} (--encoding).")
    head = blob.read(0, _HEAD_BYTES)
    if 4 * head.count(b"\0") > len(head):
        raise not_text(blob.name)
    if head.count(b"\r") > 2 * head.count(b"\n") + 1 or (b"\r" in head and b"\n" not in head):
        blob = spool((step.replace(b"\r", b"\n") for step in blob.steps()), blob.name)
    return blob, notes


def _detect(blob: Blob) -> str:
    if blob.size > _MOST_DETECTED_BYTES:
        return "utf_8"
    whole = blob.read(0, blob.size)
    found = chardet.detect(whole, max_bytes=len(whole), include_encodings=_ENCODINGS)["encoding"]
    if found is None:
        raise not_text(blob.name)
    return found


def decoded(lines: bytes, name: str) -> str:
    """Return whole lines of a file that `as_utf8` has accepted, as text."""
    try:
        return lines.decode()
    except UnicodeDecodeError as error:
        raise not_text(name, "UTF-8") from error


def _recoded(blob: Blob, codec: str) -> Iterator[bytes]:
    try:
        for text in codecs.iterdecode(blob.steps(), codec):
            yield text.encode()
    except UnicodeError as error:
        raise not_text(blob.name, codec) from error
