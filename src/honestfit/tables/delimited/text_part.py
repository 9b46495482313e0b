"""A part of a delimited file, and the parsing of its bytes into cells."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import polars as pl

from honestfit.errors import InputError
from honestfit.tables.delimited.records import open_quote, regular_quotes, split_rows
from honestfit.tables.errors import mostly_empty, not_text, unclosed_quote
from honestfit.tables.formats.file_bytes import PIECE_BYTES, FileBytes
from honestfit.tables.limits import EXACT_FLOATS
from honestfit.tables.parts import LoadedPart, Part
from honestfit.tables.values.words import MARKERS, PADDING

Types = Mapping[str, type[pl.DataType]]

# polars takes bytes that start like this for a compressed file or a byte-order mark.
_MAGIC = (b"x", b"\x1f", b"(", b"\xef")
_MANY_LINES = 100_000


@dataclass(frozen=True, eq=False)
class TextPart(Part):
    """A range of a file's bytes that holds whole rows.

    A part is regular if its rows are all full and its quotes only surround cells. polars parses
    those. It pads short rows in silence and trips over stray quotes, so any part that is not
    provably regular goes through the slower `csv` module.
    """

    file: FileBytes
    start: int
    stop: int
    separator: str
    types: Types  # a guess from the file's top, corrected by the first load
    pad_rows: bool
    every_row: bool
    regular: bool | None = None  # unknown until the first load

    def load(self, names: Sequence[str]) -> LoadedPart:
        content = self._bytes()
        if self.regular is None:
            return self._first_load(content)
        frame = self._parse(content, {name: self.types[name] for name in names})
        return LoadedPart(frame.height, frame.to_dict(), self)

    def written(self, name: str) -> pl.Series:
        return self._parse(self._bytes(), {name: pl.String})[name]

    def locate(self, row: int) -> str | None:
        found = next(islice(self._rows(self._bytes()), row, None), None)
        return self._line(found[0]) if found else None

    def _bytes(self) -> bytes:
        return self.file.read(self.start, self.stop - self.start)

    def _parse(self, content: bytes, types: Types) -> pl.DataFrame:
        """Parse the named columns. Cells that do not fit their type become null."""
        if not self.regular:
            return _cast(self._parse_slowly(content), types)
        guarded = content.startswith(_MAGIC)
        return (
            pl.scan_csv(
                b"\n" + content if guarded else content,
                has_header=False,
                skip_lines=int(guarded),
                separator=self.separator,
                schema={name: types.get(name, pl.String) for name in self.types},
                ignore_errors=True,
            )
            .select(pl.nth([index for index, name in enumerate(self.types) if name in types]))
            .collect()
        )

    def _first_load(self, content: bytes) -> LoadedPart:
        """Load every column, and find out whether the part is regular and the types are right.

        A column of numbers becomes text if parsing lost anything but the usual markers of a gap.
        """
        if _is_mostly_empty(content):
            raise mostly_empty(self.file.name)
        part, empty_rows = replace(self, regular=True), 0
        frame = part._parse_if_regular(content)
        if frame is None:
            part, text = replace(self, regular=False), self._parse_slowly(content)
            frame = _cast(text, self.types)
            empty_rows = sum(1 for _ in self._all_rows(content)) - frame.height
        cells = frame.to_dict()
        doubtful = [name for name, column in cells.items() if _may_have_lost(column)]
        if doubtful and part.regular:
            text = part._parse(content, dict.fromkeys(doubtful, pl.String))
        types, markers = dict(self.types), {}
        for name in doubtful:
            unread = text[name].filter(cells[name].is_null()).drop_nulls().unique()
            spellings = {cell.strip(PADDING) for cell in unread.head(100)} - {""}
            if {cell.lower() for cell in spellings} <= MARKERS and not _is_rounded(cells[name]):
                markers[name] = sorted(spellings)
            else:
                cells[name], types[name] = text[name], pl.String
        if types != self.types:  # otherwise all the parts go on sharing one mapping
            part = replace(part, types=types)
        return LoadedPart(frame.height, cells, part, empty_rows, markers)

    def _parse_if_regular(self, content: bytes) -> pl.DataFrame | None:
        """Parse the part with polars, or return None if it is not regular or has an empty row."""
        quotes = regular_quotes(content, self.separator)
        if self.separator == " " or quotes is None or len(quotes) % 2:
            return None
        data = np.frombuffer(content, dtype=np.uint8)
        if b"\r" in content:
            after_returns = data[np.flatnonzero(data[:-1] == ord("\r")) + 1]
            if (after_returns != ord("\n")).any():
                return None
        try:
            frame = self._parse(content, self.types)
        except pl.exceptions.PolarsError:
            return None
        # polars refuses long rows, and a short one leaves its last cell null.
        if frame.to_series(-1).has_nulls():
            marks = np.flatnonzero(data == ord(self.separator))
            outside = np.count_nonzero(np.searchsorted(quotes, marks) % 2 == 0)
            if outside != frame.height * (frame.width - 1):
                return None
        return None if _has_empty_row(frame) else frame

    def _parse_slowly(self, content: bytes) -> pl.DataFrame:
        """Parse every column as text, with the `csv` module."""
        width, rows = len(self.types), []
        if (inside := open_quote(content, self.separator)) is not None:
            raise unclosed_quote(self._line(content.count(b"\n", 0, inside)))
        for line, cells in self._rows(content):
            if len(cells) != width:
                cells = self._fitted(line, cells)
            rows.append(cells)
        columns = zip(*rows, strict=True) if rows else [()] * width
        return pl.DataFrame(
            [
                pl.Series(name, column, dtype=pl.String).replace("", None)
                for name, column in zip(self.types, columns, strict=True)
            ]
        )

    def _fitted(self, line: int, cells: list[str]) -> list[str]:
        """Cut or pad a row to the table's width where no data is lost or made up, or refuse it."""
        width = len(self.types)
        if len(cells) > width:
            if not "".join(cells[width:]).strip(PADDING):
                return cells[:width]
            remedy = "Put quotes around cells that hold the separator, or check --separator"
        elif self.pad_rows or width == 1:
            return cells + [""] * (width - len(cells))
        else:
            remedy = (
                "If the file was cut short, save it again. Otherwise add --pad-rows to read the "
                "missing cells as gaps, or --skip-footer N for notes below the table"
            )
        raise InputError(
            f"There {'is 1 cell' if len(cells) == 1 else f'are {len(cells):,} cells'} in "
            f"{self._line(line)}, but the table has {width:,} columns. {remedy}."
        )

    def _all_rows(self, content: bytes) -> Iterator[tuple[int, int, list[str]]]:
        try:
            return split_rows(content.decode(), self.separator)
        except UnicodeDecodeError as error:
            place = self._line(content.count(b"\n", 0, error.start))
            raise not_text(place[0].upper() + place[1:], "UTF-8") from error

    def _rows(self, content: bytes) -> Iterator[tuple[int, list[str]]]:
        """Yield the rows that count.

        In a single column, an empty line is a gap and keeps its place.
        """
        for line, _, cells in self._all_rows(content):
            wanted = len(self.types) == 1 or (self.every_row and len(cells) >= len(self.types))
            if wanted or "".join(cells).strip(PADDING):
                yield line, cells

    def _line(self, line: int) -> str:
        """Say where a line of this part is in the file. Only error messages need this count."""
        for start in range(0, self.start, PIECE_BYTES):
            line += self.file.read(start, min(PIECE_BYTES, self.start - start)).count(b"\n")
        return f"line {line + 1:,} of {self.file.name}"


def _is_mostly_empty(content: bytes) -> bool:
    """Say whether there are very many lines, and under one filled byte in a hundred of them."""
    lines = np.count_nonzero(np.frombuffer(content, dtype=np.uint8) == ord("\n"))
    if lines <= max(_MANY_LINES, len(content) / 4):
        return False
    return bool(100 * len(content.translate(None, b" \t\r\n")) < lines)


def _has_empty_row(frame: pl.DataFrame) -> bool:
    empty = np.ones(frame.height, dtype=bool)
    for column in frame:
        if column.dtype == pl.String:
            empty &= (column.str.strip_chars(PADDING).fill_null("") == "").to_numpy()
        else:
            empty &= column.is_null().to_numpy()
        if not empty.any():
            return False
    return True


def _cast(text: pl.DataFrame, types: Types) -> pl.DataFrame:
    return pl.DataFrame([text[name].cast(dtype, strict=False) for name, dtype in types.items()])


def _may_have_lost(column: pl.Series) -> bool:
    """Say whether parsing the column as numbers may have lost a cell or some digits."""
    return column.dtype != pl.String and (column.has_nulls() or _is_rounded(column))


def _is_rounded(column: pl.Series) -> bool:
    """Say whether the floats are so large that they could be ids which lost their last digits."""
    if column.dtype != pl.Float64:
        return False
    return any(
        isinstance(end, float) and abs(end) >= EXACT_FLOATS for end in (column.min(), column.max())
    )
