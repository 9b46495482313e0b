"""A folder or a glob of files, as one table."""

import glob
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from honestfit.errors import InputError
from honestfit.runtime.files import files_named
from honestfit.tables.names import some_of
from honestfit.tables.parts import LoadedPart, Part, RawTable

_MOST_NOTES = 8  # of the files' own, since there may be thousands of files


def open_many(path: str, open_file: Callable[[str, str], RawTable]) -> RawTable:
    """Join the files as one table. `open_file` takes a file's path, and the name to call it by."""
    paths = sorted(_files_in(path), key=_natural_order)
    root = path if os.path.isdir(path) else os.path.commonpath([Path(p).parent for p in paths])
    tables = [open_file(one, os.path.relpath(one, root or ".")) for one in paths]
    return _joined([_with_folder_columns(table) for table in tables], Path(path).name or path)


def _files_in(path: str) -> list[str]:
    """Return the files that a folder or a glob stands for, or refuse a path that has none."""
    if found := files_named(path):
        return found
    if os.path.isdir(path):
        raise InputError(f"The folder {path} has no CSV or Parquet files. Give a file or glob.")
    neighbours = glob.glob(os.path.join(glob.escape(os.path.dirname(path)), "*"))
    close = get_close_matches(os.path.basename(path), map(os.path.basename, neighbours), n=1)
    hint = f"Did you mean {close[0]}?" if close else "Check the name and the folder."
    raise InputError(f"There is no file {path}. {hint}")


def _natural_order(path: str) -> list[str]:
    """Return a sort key under which part-2 comes before part-10."""
    return [step.zfill(20) if step.isdigit() else step for step in re.split(r"(\d+)", path)]


def _joined(tables: Sequence[RawTable], name: str) -> RawTable:
    """Stack tables that have the same columns, in any order."""
    first = tables[0]
    for table in tables:
        if odd := sorted(set(table.names) ^ set(first.names)):
            raise InputError(
                f"{first.name} and {table.name} have different columns ({some_of(odd)}). "
                "Give one file, or a glob that matches only the files of one table."
            )
    notes = dict.fromkeys(note for table in tables for note in table.notes)
    conventions = {table.convention for table in tables}
    return RawTable(
        name,
        first.names,
        [part for table in tables for part in table.parts],
        [
            f"Read {some_of([table.name for table in tables], 3)} as one table.",
            *list(notes)[:_MOST_NOTES],
        ],
        first.convention if len(conventions) == 1 else "unknown",
        frozenset.intersection(*(table.numeric for table in tables)),
        sum(table.bytes_to_hold for table in tables),
        value_labels=first.value_labels,
        is_copy=any(table.is_copy for table in tables),
    )


def _with_folder_columns(table: RawTable) -> RawTable:
    """Add the columns that a partitioned data set keeps in folder names, such as year=2026."""
    steps = (step.partition("=") for step in Path(table.name).parent.parts)
    values = {
        key: None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for key, equals, value in steps
        if key and equals and key not in table.names
    }
    if not values:
        return table
    parts = [_InFolder(part, values, table.names[0]) for part in table.parts]
    return replace(table, names=[*table.names, *values], parts=parts)


@dataclass(frozen=True, eq=False)
class _InFolder(Part):
    """A part with further columns, whose constant values come from its folders' names."""

    inner: Part
    values: Mapping[str, str | None]
    any_column: str  # a stored column, which is loaded to count the rows

    def load(self, names: Sequence[str]) -> LoadedPart:
        stored = [name for name in names if name not in self.values]
        loaded = self.inner.load(stored or [self.any_column])
        added = {
            name: pl.repeat(value, loaded.size, dtype=pl.String, eager=True)
            for name, value in self.values.items()
        }
        return replace(
            loaded, cells={**loaded.cells, **added}, part=replace(self, inner=loaded.part)
        )

    def written(self, name: str) -> pl.Series | None:
        return self.inner.written(name)

    def locate(self, row: int) -> str | None:
        return self.inner.locate(row)
