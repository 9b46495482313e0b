"""Errors about a file as a whole, which several readers raise."""

from honestfit.errors import InputError
from honestfit.tables import limits


def file_changed(table: str) -> InputError:
    return InputError(
        f"{table} changed while it was being read. Run again when nothing is writing to it."
    )


def damaged_file(table: str, kind: str, error: BaseException) -> InputError:
    """Return the error for a file that fails a check which every file of its kind passes."""
    return InputError(
        f"{table} cannot be read as {kind} ({_reason(error)}). It may be damaged or cut short: "
        "save or download it again."
    )


def unsupported_file(table: str, kind: str, error: BaseException) -> InputError:
    """Return the error for a file that a library refuses, though it may well be sound."""
    return InputError(
        f"{table} cannot be read as {kind} ({_reason(error)}). It may use a feature that is not "
        "supported, or be incomplete. Save the table again, as CSV if need be."
    )


def row_too_long(name: str) -> InputError:
    return InputError(
        f"{name} has a row of over {limits.MAX_LINE_BYTES:,} bytes, which is the limit. "
        "Look for an unclosed quote, and check that the file is a table."
    )


def mostly_empty(name: str) -> InputError:
    return InputError(
        f"{name} has a vast stretch of empty lines. Remove them, and check that it is a table."
    )


def unreadable_file(name: str, error: OSError) -> InputError:
    return InputError(
        f"Cannot read {name}: {error.strerror or error}. Check the file and its permissions."
    )


def unclosed_quote(place: str) -> InputError:
    return InputError(
        f"A quote that opens in {place} is never closed. The file may be cut short: "
        "close or remove the quote, or save the file again."
    )


def not_text(name: str, codec: str = "UTF-8, UTF-16 or Windows-1252") -> InputError:
    return InputError(
        f"{name} is not text in {codec}. Name its encoding with --encoding, or "
        "save it again as CSV (UTF-8), Excel or Parquet."
    )


def _reason(error: BaseException) -> str:
    """Return the first line of a library's error, short enough to quote."""
    if not isinstance(error, Exception):
        return "the reader gave up"  # a panic's text is about the library's own source
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:200]
