"""Text files as UTF-8 with lines that end in a line feed."""

import codecs
from collections.abc import Iterator

from honestfit.errors import InputError
from honestfit.tables.blobs import STEP, Blob, spool

# In order of preference. Given more to choose from, the library picks wrong code pages.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLE_BYTES = 2**16


def as_utf8(blob: Blob, encoding: str | None) -> tuple[Blob, list[str]]:
    """The same blob wherever possible, and notes."""
    try:
        codec = codecs.lookup(encoding or _detect(blob)).name
        "".encode(codec)  # refuses codecs that are not for text
    except LookupError:
        raise InputError(
            f"--encoding {encoding!r} is unknown. Give a name such as utf-8 or cp1252."
        ) from None
    notes = []
    if codec != "utf-8":
        blob = spool(_recoded(blob, codec), blob.name)
        notes.append(f"Read the text as {codec} (--encoding).")
    head = blob.read(0, _SAMPLE_BYTES)
    if 4 * head.count(b"\0") > len(head):
        raise not_text(blob.name)
    if head.count(b"\r") > 2 * head.count(b"\n") + 1 or (b"\r" in head and b"\n" not in head):
        blob = spool((step.replace(b"\r", b"\n") for step in blob.steps()), blob.name)
    return blob, notes


def _detect(blob: Blob) -> str:
    """From the lines where the file first leaves ASCII, which may be far from its start."""
    start, _ = blob.traits
    if start == blob.size:
        return "utf_8"
    from charset_normalizer import from_bytes

    sample = blob.read(start, STEP)
    if start + len(sample) < blob.size:
        # An even length at a line's end splits no character, in UTF-8 or in UTF-16.
        sample = sample[: (max(map(sample.rfind, b"\r\n")) + 1) // 2 * 2] or sample
    # No threshold: short cells of symbols look like noise to the library in any encoding.
    found = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    if not found:
        raise not_text(blob.name)
    return min((match.encoding for match in found), key=_ENCODINGS.index)


def _recoded(blob: Blob, codec: str) -> Iterator[bytes]:
    try:
        for text in codecs.iterdecode(blob.steps(), codec):
            yield text.encode()
    except UnicodeError as error:
        raise not_text(blob.name, codec) from error


def not_text(name: str, codec: str = "UTF-8, UTF-16 or Windows-1252") -> InputError:
    return InputError(
        f"{name} is not text in {codec}, or is damaged. Name its encoding with --encoding, or "
        "save it again as CSV (UTF-8), Excel or Parquet."
    )
