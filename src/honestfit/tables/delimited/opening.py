"""Opening CSV, TSV and space-aligned text."""

import codecs
import re
from collections.abc import Iterator
from itertools import accumulate, islice

import polars as pl

from honestfit.options.reading import ReadOptions
from honestfit.phrases import counted
from honestfit.tables import limits
from honestfit.tables.delimited.decoding import as_utf8, decoded
from honestfit.tables.delimited.records import find_separator, split_rows, whole_rows
from honestfit.tables.delimited.text_part import TextPart
from honestfit.tables.delimited.types import guess_types
from honestfit.tables.errors import row_too_long
from honestfit.tables.formats.file_bytes import FileBytes
from honestfit.tables.inference.footer import TAIL_ROWS, count_footer
from honestfit.tables.inference.header import HEAD_ROWS, Header, find_header
from honestfit.tables.inference.text_rows import trimmed
from honestfit.tables.names import normalised
from honestfit.tables.needs import Needs
from honestfit.tables.parts import Convention, RawTable, RowsSkipped

_WINDOW_BYTES = 2**16  # read at a time in the search for a line end or a footer
_MOST_HEAD_BYTES, _MOST_HEAD_LINES = 2**20, 2**16
_FEWEST_HEAD_ROWS = 8  # are read however long they are
_SEPARATOR_WORDS = {";": "semicolons", "\t": "tabs", " ": "spaces"}
_CONVENTIONS: dict[str, Convention] = {",": "comma-separated", " ": "tabbed", "\t": "tabbed"}


def open_delimited(file: FileBytes, options: ReadOptions, needs: Needs) -> RawTable:
    """Find the encoding, the separator, the header and the footer, and cut the rest into parts."""
    file, notes = as_utf8(file, options.encoding)
    start, separator = _table_start(file, options)
    lines = _head_lines(file, start)
    text = decoded(b"".join(lines), file.name)
    if normalised(text.partition("\n")[0]).strip('"') in map(normalised, needs.named):
        separator = separator or ";"  # the whole first line is one name that the user gave
    separator = separator or find_separator(text) or ","
    head = list(islice(split_rows(text, separator), HEAD_ROWS))
    rows = [trimmed(cells) for _, _, cells in head]
    header = find_header(rows, file.name, options, needs.named)
    if separator != "," and len(header.names) > 1:
        words = _SEPARATOR_WORDS.get(separator, repr(separator))
        notes.append(f"Columns are separated by {words} (--separator).")
    if header.first_row:
        start += sum(map(len, lines[: head[header.first_row - 1][1]]))
    stop, footer_notes = _table_end(file, start, separator, header, options.skip_footer)
    types = guess_types(header.names, rows[header.first_row :], options)
    ranges = _part_ranges(file, start, stop, separator, limits.part_bytes(options.memory_bytes))
    parts = [
        TextPart(file, *bounds, separator, types, options.pad_rows, needs.every_row)
        for bounds in ranges
    ]
    # Once loaded, a number takes 8 bytes, and a cell of text takes 24 beside its characters.
    text_columns = sum(kind is pl.String for kind in types.values())
    row_bytes = 24 * text_columns + 8 * (len(types) - text_columns)
    loaded_per_byte = row_bytes * len(lines) / len(text) + text_columns / len(types)
    return RawTable(
        file.name,
        header.names,
        parts,
        notes + header.notes + footer_notes,
        _CONVENTIONS.get(separator, "unknown"),
        bytes_to_hold=(stop - start) * loaded_per_byte,
        is_copy=file.is_copy,
    )


def _table_start(file: FileBytes, options: ReadOptions) -> tuple[int, str | None]:
    """Find the first byte after a byte-order mark, skipped lines and Excel's "sep=;" line."""
    with file.open() as stream:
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


def _head_lines(file: FileBytes, start: int) -> list[bytes]:
    """Return the first lines from `start`, as many as finding the header needs."""
    lines: list[bytes] = []
    size = filled = 0
    with file.open() as stream:
        stream.seek(start)
        while filled < HEAD_ROWS and len(lines) < _MOST_HEAD_LINES:
            if size >= _MOST_HEAD_BYTES and filled >= _FEWEST_HEAD_ROWS:
                break
            if not (line := stream.readline(limits.MAX_LINE_BYTES + 1)):
                break
            if len(line) > limits.MAX_LINE_BYTES:
                raise row_too_long(file.name)
            lines += line.splitlines(keepends=True)
            size, filled = size + len(line), filled + (not line.isspace())
    return lines


def _table_end(
    file: FileBytes, start: int, separator: str, header: Header, asked: int | None
) -> tuple[int, list[str]]:
    """Find where the data ends, judging from the file's last lines."""
    blanks = b" \t\r\n\x1a" + (separator.encode() if len(header.names) > 1 else b"")
    stop, empty_rows = _last_filled(file, start, file.size, blanks)
    lines = _tail_lines(file, start, stop, asked or 0)
    # A line with an odd number of quotes may be the end of a cell, and so is no footnote.
    odd = [index for index, line in enumerate(lines) if line.count(b'"') % 2]
    rows: list[list[str]] = []
    if odd and asked is None:
        lines = lines[odd[-1] + 1 :]
        rows.append(["0"])  # stands for the row of data that ends there
    empty = f" \r\n{separator}".encode()
    filled_from_end = accumulate(bool(line.strip(empty)) for line in reversed(lines))
    kept = sum(count <= TAIL_ROWS + (asked or 0) for count in filled_from_end)
    lines = lines[len(lines) - kept :]
    tail = list(split_rows(decoded(b"".join(lines), file.name), separator))
    rows += [trimmed(cells) for _, _, cells in tail]
    count, notes = count_footer(rows, header, asked)
    if count:
        footer = sum(map(len, lines[tail[-count][0] :]))
        stop, _ = _last_filled(file, start, stop - footer, blanks)
    if empty_rows:
        notes.append(RowsSkipped(f"Skipped {counted(empty_rows, 'empty row')} at the end."))
    return stop, notes


def _tail_lines(file: FileBytes, start: int, stop: int, footer_rows: int) -> list[bytes]:
    """Return the last whole lines before `stop`, allowing a kilobyte more for each footer row."""
    first = max(start, stop - _WINDOW_BYTES - 1024 * footer_rows)
    lines = file.read(first, stop - first).splitlines(keepends=True)
    return lines if first == start else lines[1:]


def _last_filled(file: FileBytes, start: int, stop: int, blanks: bytes) -> tuple[int, int]:
    """Find the end of the last line that has more than `blanks`, and count the rows below it.

    A row of empty cells has separators, and an empty line is no row.
    """
    end, rows = stop, 0
    while end > start:
        first = max(start, end - _WINDOW_BYTES)
        window = file.read(first, end - first)
        if length := len(window.rstrip(blanks)):
            end = first + length
            line, mark, _ = file.read(end, min(stop - end, _WINDOW_BYTES)).partition(b"\n")
            return end + len(line + mark), rows + _count_rows(window[length + len(line) :])
        end, rows = first, rows + _count_rows(window)
    return start, rows


def _count_rows(blank_lines: bytes) -> int:
    """Count the lines that have a separator, among lines that have nothing else."""
    return len(blank_lines.translate(None, b" \x1a").replace(b"\t", b",").split())


def _part_ranges(
    file: FileBytes, start: int, stop: int, separator: str, size: int
) -> Iterator[tuple[int, int]]:
    """Yield byte ranges of whole rows. Only the quotes before a line end tell if it ends a row."""
    while start < stop:
        end, reach = 0, size
        while not end and start + reach < stop:
            # Without quotes any line end will do, so only the last bytes need be read.
            from_start = file.has_quotes or reach > size
            first = start if from_start else max(start, start + reach - _WINDOW_BYTES)
            if length := whole_rows(file.read(first, start + reach - first), separator):
                end = first + length
            elif reach > limits.MAX_LINE_BYTES:
                raise row_too_long(file.name)
            reach *= 2
        yield start, end or stop
        start = end or stop
