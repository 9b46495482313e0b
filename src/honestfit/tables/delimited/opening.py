"""Opening CSV, TSV and space-aligned text."""

import codecs
import re
from collections.abc import Iterator
from itertools import accumulate, islice

import polars as pl

from honestfit.options.reading import ReadOptions
from honestfit.phrases import counted
from honestfit.tables import limits
from honestfit.tables.delimited.blocks import Block
from honestfit.tables.delimited.decoding import as_utf8, decoded
from honestfit.tables.delimited.records import find_separator, split_rows, whole_rows
from honestfit.tables.delimited.types import guess_types
from honestfit.tables.errors import row_too_long
from honestfit.tables.formats.blobs import Blob
from honestfit.tables.inference.footer import TAIL_ROWS, count_footer
from honestfit.tables.inference.header import HEAD_ROWS, Header, find_header
from honestfit.tables.inference.text_rows import trimmed
from honestfit.tables.names import normalised
from honestfit.tables.parts import Convention, RawTable, RowsSkipped

_WINDOW = 2**16
_SEPARATOR_WORDS = {";": "semicolons", "\t": "tabs", " ": "spaces"}
_CONVENTIONS: dict[str, Convention] = {",": "comma-separated", " ": "tabbed", "\t": "tabbed"}


def open_delimited(
    blob: Blob, options: ReadOptions, named: set[str], every_row: bool = False
) -> RawTable:
    """Find the encoding, the separator, the header and the footer, and cut the rest in blocks."""
    blob, notes = as_utf8(blob, options.encoding)
    start, separator = _start(blob, options)
    lines = _head_lines(blob, start)
    text = decoded(b"".join(lines), blob.name)
    if normalised(text.partition("\n")[0]).strip('"') in map(normalised, named):
        separator = separator or ";"  # the whole first line is one name that the user gave
    separator = separator or find_separator(text) or ","
    head = list(islice(split_rows(text, separator), HEAD_ROWS))
    rows = [trimmed(cells) for _, _, cells in head]
    header = find_header(rows, blob.name, options, named)
    if separator != "," and len(header.names) > 1:
        words = _SEPARATOR_WORDS.get(separator, repr(separator))
        notes.append(f"Columns are separated by {words} (--separator).")
    if header.first_row:
        start += sum(map(len, lines[: head[header.first_row - 1][1]]))
    stop, footer_notes = _stop(blob, start, separator, header, options.skip_footer)
    types = guess_types(header.names, rows[header.first_row :], options)
    cuts = _cuts(blob, start, stop, separator, limits.part_bytes(options.memory_bytes))
    parts = [Block(blob, *cut, separator, types, options.pad_rows, every_row) for cut in cuts]
    cell_bytes = sum(24 if kind is pl.String else 8 for kind in types.values())
    text_share = sum(kind is pl.String for kind in types.values()) / len(types)
    return RawTable(
        blob.name,
        header.names,
        parts,
        notes + header.notes + footer_notes,
        _CONVENTIONS.get(separator, "unknown"),
        bytes_to_hold=(stop - start) * (cell_bytes * len(lines) / len(text) + text_share),
        is_copy=blob.is_copy,
    )


def _start(blob: Blob, options: ReadOptions) -> tuple[int, str | None]:
    """Find the first byte after a byte-order mark, skipped lines and Excel's "sep=;" line."""
    with blob.open() as stream:
        if stream.read(3) != codecs.BOM_UTF8:
            stream.seek(0)
        for _ in range(options.skip_rows or 0):
            if not stream.readline(limits.MAX_LINE_BYTES):
                break
        start = stream.tell()
        hint = re.fullmatch(rb'"?sep=([\t -!#-~])"?\r?\n', stream.readline(16), re.IGNORECASE)
    if hint:
        return start + hint.end(), options.separator or hint[1].decode()
    return start, options.separator


def _head_lines(blob: Blob, start: int) -> list[bytes]:
    lines: list[bytes] = []
    size = filled = 0
    with blob.open() as stream:
        stream.seek(start)
        while filled < HEAD_ROWS and (size < 16 * _WINDOW or filled < 8) and len(lines) < _WINDOW:
            if not (line := stream.readline(limits.MAX_LINE_BYTES + 1)):
                break
            if len(line) > limits.MAX_LINE_BYTES:
                raise row_too_long(blob.name)
            lines += line.splitlines(keepends=True)
            size, filled = size + len(line), filled + (not line.isspace())
    return lines


def _stop(
    blob: Blob, start: int, separator: str, header: Header, asked: int | None
) -> tuple[int, list[str]]:
    """Find where the data ends, judging from the file's last lines."""
    blanks = b" \t\r\n\x1a" + (separator.encode() if len(header.names) > 1 else b"")
    stop, empty_rows = _last_filled(blob, start, blob.size, blanks)
    window = max(start, stop - _WINDOW - 1024 * (asked or 0))
    lines = blob.read(window, stop - window).splitlines(keepends=True)[window > start :]
    # A line with an odd number of quotes may be the end of a cell, and so is no footnote.
    odd = [index for index, line in enumerate(lines) if line.count(b'"') % 2]
    cell_end = bool(odd) and asked is None
    if cell_end:
        lines = lines[odd[-1] + 1 :]
    filled = accumulate(bool(line.strip(f" \r\n{separator}".encode())) for line in reversed(lines))
    lines = lines[len(lines) - sum(count <= TAIL_ROWS + (asked or 0) for count in filled) :]
    tail = list(split_rows(decoded(b"".join(lines), blob.name), separator))
    rows = [["0"]] * cell_end + [trimmed(cells) for _, _, cells in tail]
    count, notes = count_footer(rows, header, asked)
    if count:
        footer = sum(map(len, lines[tail[-count][0] :]))
        stop, _ = _last_filled(blob, start, stop - footer, blanks)
    if empty_rows:
        notes.append(RowsSkipped(f"Skipped {counted(empty_rows, 'empty row')} at the end."))
    return stop, notes


def _last_filled(blob: Blob, start: int, stop: int, blanks: bytes) -> tuple[int, int]:
    """Find the end of the last line that has more than `blanks`, and count the rows below it.

    A row of empty cells has separators, and an empty line is no row.
    """
    end, rows = stop, 0
    while end > start:
        first = max(start, end - _WINDOW)
        window = blob.read(first, end - first)
        if length := len(window.rstrip(blanks)):
            end = first + length
            line, mark, _ = blob.read(end, min(stop - end, _WINDOW)).partition(b"\n")
            return end + len(line + mark), rows + _count_rows(window[length + len(line) :])
        end, rows = first, rows + _count_rows(window)
    return start, rows


def _count_rows(blank_lines: bytes) -> int:
    return len(blank_lines.translate(None, b" \x1a").replace(b"\t", b",").split())


def _cuts(
    blob: Blob, start: int, stop: int, separator: str, size: int
) -> Iterator[tuple[int, int]]:
    """Yield byte ranges of whole rows. Only the quotes before a line end tell if it ends a row."""
    while start < stop:
        end, reach = 0, size
        while not end and start + reach < stop:
            first = (
                start if blob.has_quotes or reach > size else max(start, start + reach - _WINDOW)
            )
            if length := whole_rows(blob.read(first, start + reach - first), separator):
                end = first + length
            elif reach > limits.MAX_LINE_BYTES:
                raise row_too_long(blob.name)
            reach *= 2
        yield start, end or stop
        start = end or stop
