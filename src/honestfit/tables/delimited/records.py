"""Rows of delimited text: the separator, where rows end, and their cells."""

import csv
import io
import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from honestfit.tables import limits

# Preferred by the number of lines that they are on. A comma between digits may be a decimal mark.
_MARKS = {mark: re.compile(r"\D,|,\D" if mark == "," else f"[{mark}]") for mark in "\t;,|"}
_QUOTED = re.compile(r'"[^"]*"')
# Two bare numbers with only spaces between them, other than the thousands of 1 234.
_SPACED_NUMBERS = re.compile(r"(?<!\S)-?[\d.]+(?:  +| (?!\d{3}(?!\d)))-?[\d.]+(?!\S)")
_QUOTE, _NEWLINE, _RETURN = b'"\n\r'


def find_separator(text: str) -> str | None:
    """Return the mark that splits the usual lines evenly, or None, as for a single column."""
    if _mixes_spaces_and_tabs(text):
        return " "
    lines = [" ".join(filter(None, line.split(" "))) for line in _QUOTED.sub("q", text).split("\n")]
    lines = [line.replace('"', "").replace("'", "")[:100_000] for line in lines if line.strip()]
    marks = sorted(_MARKS, key=lambda mark: -sum(bool(_MARKS[mark].search(line)) for line in lines))
    # Spaces align columns only if they do so from the first line on.
    marks += " " * any(" " in line for line in lines[:1])
    # Titles and ragged rows sort to the ends, which leaves the usual lines in the middle.
    lines = sorted(lines[:40], key=lambda line: sum(map(line.count, _MARKS)))
    sample = lines[len(lines) // 2 :][: max(1, len(lines) // 4)]
    sniffer = csv.Sniffer()
    sniffer.preferred = marks
    try:
        return sniffer.sniff("\n".join(sample), "".join(marks)).delimiter
    except csv.Error:
        return None


def _mixes_spaces_and_tabs(text: str) -> bool:
    """Say whether spaces separate some numbers and tabs the rest, in equally long lines."""
    lines = [line for line in _QUOTED.sub("q", text).splitlines() if line.strip()][:40]
    if len(lines) < 2 or not any("\t" in line for line in lines):
        return False
    is_even = len({len(line.split()) for line in lines}) == 1
    spaced = sum(bool(_SPACED_NUMBERS.search(line)) for line in lines)
    return is_even and 2 * spaced >= len(lines)


def split_rows(text: str, separator: str) -> Iterator[tuple[int, int, list[str]]]:
    """Yield each row's first line and the line after its last, counted from 0, and its cells."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_BYTES))
    lines: Iterator[str] = io.StringIO(text, newline="")
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 0
    for cells in reader:
        yield start, reader.line_num, cells
        start = reader.line_num


def regular_quotes(block: bytes, separator: str) -> NDArray[np.intp] | None:
    """Return the quotes' positions, if each opens or closes a cell or is doubled inside one."""
    if b'"' not in block:
        return np.empty(0, dtype=np.intp)
    data = np.frombuffer(block, dtype=np.uint8)
    quotes = np.flatnonzero(data == _QUOTE)
    edge = np.zeros(256, dtype=bool)
    edge[[ord(separator), _QUOTE, _NEWLINE, _RETURN]] = True
    before = data[np.maximum(quotes[::2] - 1, 0)]
    after = data[np.minimum(quotes[1::2] + 1, len(data) - 1)]
    return quotes if edge[before].all() and edge[after].all() else None


def open_quote(block: bytes, separator: str) -> int | None:
    """Find where a quoted cell starts that the block does not close. The block starts a row."""
    quotes = regular_quotes(block, separator)
    if quotes is not None and len(quotes) % 2 == 0:
        return None
    # As in 5" pipe, a quote is an ordinary character unless it starts a cell.
    mark = re.escape(separator.encode())
    cell = rb'(?: *+"(?:[^"]++|"")*+"|(?! *"))[^' + mark + rb"\r\n]*+(?:[" + mark + rb"\r\n]|\Z)"
    closed = re.match(rb"(?:(?!\Z)" + cell + rb")*+", block)
    return closed.end() if closed and closed.end() < len(block) else None


def whole_rows(block: bytes, separator: str) -> int:
    """Return the length of the block's complete rows, which is 0 if it ends inside its first."""
    end = block.rfind(b"\n") + 1
    while end and (inside := open_quote(block[:end], separator)) is not None:
        end = block.rfind(b"\n", 0, inside) + 1
    return end
