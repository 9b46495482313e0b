"""What a user can tell the reader."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from honestfit.errors import InputError
from honestfit.frozen import frozen
from honestfit.tables.columns import Kind
from honestfit.tables.words import DATE_ORDERS

DEFAULT_MEMORY, _LEAST_MEMORY = 2 * 10**9, 50 * 10**6
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class ReadOptions:
    """The user's reading flags. Every field is a keyword of the public functions."""

    sheet: str | None = None  # the Excel sheet, by name or by number from 1
    separator: str | None = None  # one character, or "tab" or "space"
    decimal: Literal[".", ","] | None = None  # the decimal mark; the other one groups thousands
    header: bool | None = None  # whether the first row holds the column names
    skip_rows: int | None = None  # lines above the table
    skip_footer: int | None = None  # non-empty rows below the table
    encoding: str | None = None  # the text encoding, such as "cp1250"
    date_order: Literal["dmy", "mdy", "ymd"] | None = None  # settles dates such as 03/04/2026
    na: Sequence[str | float] = ()  # more values that mean missing, such as -200 (repeatable)
    exact_labels: bool = False  # keep labels apart that differ only in case
    pad_rows: bool = False  # read rows with too few cells as ending in gaps
    rename_duplicates: bool = False  # call the second column of the same name "name_2"
    memory: int = DEFAULT_MEMORY  # bytes for the whole job; the table may hold a quarter of them
    scheduler: str | None = None  # the address of a Dask scheduler whose workers read the files

    def __post_init__(self) -> None:
        if self.separator is not None:
            mark = _SEPARATOR_NAMES.get(self.separator, self.separator)
            if len(mark) != 1 or not mark.isascii() or mark in '"\r\n':
                raise InputError(
                    f"--separator must be one character, tab or space, not {self.separator!r}."
                )
            object.__setattr__(self, "separator", mark)
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal must be '.' or ',', not {self.decimal!r}.")
        if self.date_order not in (None, *DATE_ORDERS):
            raise InputError(f"--date-order must be dmy, mdy or ymd, not {self.date_order!r}.")
        for flag, count in (("--skip-rows", self.skip_rows), ("--skip-footer", self.skip_footer)):
            if count is not None and (not isinstance(count, int) or count < 0):
                raise InputError(f"{flag} must be a whole number from 0 up, not {count!r}.")
        markers = (self.na,) if isinstance(self.na, str | int | float) else self.na or ()
        object.__setattr__(self, "na", tuple(str(marker).strip() for marker in markers))


@frozen
class Needs:
    """What the job knows about the columns before reading. Names are as the user typed them."""

    kinds: Mapping[str, Kind] = field(default_factory=dict)  # read these as this kind, or refuse
    ignored: frozenset[str] = frozenset()  # never refuse a table because of these
    only_kinds: bool = False  # ignore every column that `kinds` does not name
    every_row: bool = False  # a row of empty cells between others is a row of gaps


def _memory_size(size: Any) -> int:
    """Bytes, from a number or from text such as 500MB or 2GiB."""
    found = re.fullmatch(
        r"\s*(\d+\.?\d*(?:e\+?\d\d?)?)\s*(?:([kmgt])(i?))?b?\s*", str(size).lower()
    )
    if not found:
        raise InputError(f"--memory must be a size such as 500MB or 2GB, not {size!r}.")
    power = " kmgt".index(found[2] or " ")
    count = int(float(found[1]) * (1024 if found[3] else 1000) ** power)
    if count < _LEAST_MEMORY:
        raise InputError(f"--memory {size} is too little to work in. Give at least 50MB.")
    return count


def reading_options(options: dict[str, Any], others: Sequence[str] = ()) -> ReadOptions:
    """`others` are the caller's own keywords, for suggesting a correction."""
    known = [field.name for field in fields(ReadOptions)]
    for name in options:
        if name not in known:
            from difflib import get_close_matches

            close = get_close_matches(name, [*known, *others], 1)
            hint = f"Did you mean {close[0]}?" if close else "See the reference for the options."
            raise InputError(f"There is no option {name!r} here. {hint}")
    given = {name: value for name, value in options.items() if value is not None}
    if "memory" in given:
        given["memory"] = _memory_size(given["memory"])
    return ReadOptions(**given)
