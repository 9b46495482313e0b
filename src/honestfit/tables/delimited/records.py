"""Rows of delimited text: the separator, where rows end, and their cells."""

import csv
import io
import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from honestfit.tables import limits

# The usual separators, each with its pattern. A comma between digits may be a decimal mark.
_MARKS = {mark: re.compile(r"\D,|,\D" if mark == "," else f"[{mark}]") for mark in "\t;,|"}
_QUOTED = re.compile(r'"[^"]*"')
# Two bare numbers with only spaces between them, other than the thousands of 1 234.
_SPACED_NUMBERS = re.compile(r"(?<!\S)-?[\d.]+(?:  +| (?!\d{3}(?!\d)))-?[\d.]+(?!\S)")
_SAMPLE_LINES = 40
_QUOTE, _NEWLINE, _RETURN = b'"\n\r'


def find_separator(text: str) -> str | None:
    """Return the mark that splits the usual lines evenly, or None, as for a single column."""
    if _mixes_spaces_and_tabs(text):
        return " "
    lines = [_for_sniffing(line) for line in _QUOTED.sub("q", text).split("\n") if line.strip()]
    # The mark that is on most lines is preferred.
    marks = sorted(_MARKS, key=lambda mark: -sum(bool(_MARKS[mark].search(line)) for line in lines))
    if lines and " " in lines[0]:  # spaces align columns only if they do so from the first line on
        marks.append(" ")
    # Titles and ragged rows sort to the ends, which leaves the usual lines in the middle.
    lines = sorted(lines[:_SAMPLE_LINES], key=lambda line: sum(map(line.count, _MARKS)))
    sample = lines[len(lines) // 2 :][: max(1, len(lines) // 4)]
    sniffer = csv.Sniffer()
    sniffer.preferred = marks
    try:
        return sniffer.sniff("\n".join(sample), "".join(marks)).delimiter
    except csv.Error:
        return None


def _for_sniffing(line: str) -> str:
    """Return the start of a line, with single spaces and without quotes, which mislead `csv`."""
    single_spaced = " ".join(filter(None, line.split(" ")))
    return single_spaced.replace('"', "").replace("'", "")[:100_000]


def _mixes_spaces_and_tabs(text: str) -> bool:
    """Say whether spaces separate some numbers and tabs the rest, in equally long lines."""
    lines = [line for line in _QUOTED.sub("q", text).splitlines() if line.strip()][:_SAMPLE_LINES]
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


def regular_quotes(content: bytes, separator: str) -> NDArray[np.intp] | None:
    """Return the quotes' positions, if each opens or closes a cell or is doubled inside one."""
    if b'"' not in content:
        return np.empty(0, dtype=np.intp)
    data = np.frombuffer(content, dtype=np.uint8)
    quotes = np.flatnonzero(data == _QUOTE)
    edge = np.zeros(256, dtype=bool)
    edge[[ord(separator), _QUOTE, _NEWLINE, _RETURN]] = True
    before = data[np.maximum(quotes[::2] - 1, 0)]
    after = data[np.minimum(quotes[1::2] + 1, len(data) - 1)]
    return quotes if edge[before].all() and edge[after].all() else None


def open_quote(content: bytes, separator: str) -> int | None:
    """Find where a quoted cell starts that `content` does not close. It must start a row."""
    quotes = regular_quotes(content, separator)
    if quotes is not None and len(quotes) % 2 == 0:
        return None
    # As in 5" pipe, a quote is an ordinary character unless it starts a cell.
    mark = re.escape(separator.encode())
    quoted_or_not = rb'(?: *+"(?:[^"]++|"")*+"|(?! *"))'
    rest_of_cell = rb"[^" + mark + rb"\r\n]*+(?:[" + mark + rb"\r\n]|\Z)"
    cell = quoted_or_not + rest_of_cell
    closed = re.match(rb"(?:(?!\Z)" + cell + rb")*+", content)
    return closed.end() if closed and closed.end() < len(content) else None


def whole_rows(content: bytes, separator: str) -> int:
    """Return the length of the complete rows in `content`, or 0 if it ends inside the first."""
    end = content.rfind(b"\n") + 1
    while end and (inside := open_quote(content[:end], separator)) is not None:
        end = content.rfind(b"\n", 0, inside) + 1
    return end
