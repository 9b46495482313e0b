"""What a user can tell the reader."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from honestfit.errors import InputError
from honestfit.tables.columns import Kind
from honestfit.tables.words import DATE_ORDERS

DEFAULT_MEMORY = 2 * 10**9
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


@dataclass(frozen=True)
class Needs:
    """What the job knows about the columns before reading. Names are as the user typed them."""

    kinds: Mapping[str, Kind] = field(default_factory=dict)  # read these as this kind, or refuse
    ignored: frozenset[str] = frozenset()  # never refuse a table because of these
    only_kinds: bool = False  # ignore every column that `kinds` does not name
