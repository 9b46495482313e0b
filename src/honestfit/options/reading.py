"""Options that override how a table is read."""

import re
from argparse import BooleanOptionalAction
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from honestfit.errors import InputError
from honestfit.options.checks import one_of, one_text, texts, whole
from honestfit.options.declaration import Options, option, true_or_false

DEFAULT_MEMORY, _LEAST_MEMORY = 2 * 10**9, 50 * 10**6
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def _separator(name: str, value: Any) -> str:
    """Return the character that a separator, or its name, stands for."""
    mark = _SEPARATOR_NAMES.get(str(value), str(value))
    if len(mark) != 1 or not mark.isascii() or mark in '"\r\n':
        raise InputError(f"--separator must be one character, tab or space, not {value!r}.")
    return mark


def _markers(name: str, value: Any) -> tuple[str, ...]:
    """Return each marker as text. A dict gives columns their own, which become COL=VALUE."""
    if isinstance(value, Mapping):
        value = [f"{column}={own}" for column in value for own in texts(name, value[column])]
    return tuple(marker.strip() for marker in texts(name, value))


def _memory_size(name: str, size: Any) -> int:
    """Return bytes, from a number or from text such as 500MB or 2GiB."""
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


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Options):
    title = "reading"

    sheet: str | int | None = option(None, "the Excel sheet, by name or by number from 1", "NAME")
    separator: str | None = option(None, "one character, or tab or space", "CHAR", _separator)
    decimal: Literal[".", ","] | None = option(
        None, "the decimal mark: . or ,", "MARK", one_of(".", ",")
    )
    header: bool | None = option(
        None, "whether the first row holds names", check=true_or_false, action=BooleanOptionalAction
    )
    skip_rows: int | None = option(None, "lines above the table", "N", whole(0), type=int)
    skip_footer: int | None = option(None, "rows below the table", "N", whole(0), type=int)
    encoding: str | None = option(None, "such as cp1250", "NAME", one_text)
    date_order: Literal["dmy", "mdy", "ymd"] | None = option(
        None, "dmy, mdy or ymd", "ORDER", one_of("dmy", "mdy", "ymd")
    )
    century_from: int | None = option(
        None, "the earliest year that two digits mean", "YEAR", whole(1000, 2900), type=int
    )
    na: float | Sequence[str | float] | Mapping[str, Any] = option(
        (), "also means missing: -200, or COL=-200 for one column (repeatable)", "VALUE", _markers
    )
    exact_labels: bool = option(False, "keep labels apart that differ only in case")
    pad_rows: bool = option(False, "read short rows as ending in gaps")
    rename_duplicates: bool = option(False, "call a repeated column name name_2")
    memory: int | str = option(
        DEFAULT_MEMORY, "the most to use for rows and fits (default 2GB)", "SIZE", _memory_size
    )
    scheduler: str | None = option(None, "a Dask scheduler whose workers read the files", "ADDRESS")

    @property
    def memory_bytes(self) -> int:
        """Bytes for the whole job, of which the table itself may hold a quarter."""
        return int(self.memory)

    @property
    def missing_markers(self) -> tuple[str, ...]:
        """The further values that mean a gap, as text."""
        return _markers("na", self.na)
