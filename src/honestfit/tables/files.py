"""From a path, folder or glob to one table."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from honestfit.errors import InputError
from honestfit.tables.blobs import open_blob
from honestfit.tables.names import listed
from honestfit.tables.options import Needs, ReadOptions
from honestfit.tables.parts import Cells, Chunk, Part, RawTable

_TABLE_FILE = re.compile(r"\.(?:csv|tsv|parquet|parq|pq|feather|arrow)(?:\.gz)?$", re.IGNORECASE)
_OTHER_FORMATS = {
    (b"%PDF",): "a PDF document",
    (b"\x89PNG", b"\xff\xd8\xff"): "an image",
    (b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf"): "compressed other than by gzip",
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"): "a pickle, which is not safe to open",
    (b"RDX", b"X\n\0\0"): "an R data file",
    (b"SQLite format",): "a database",
    (b'{"', b"[{", b"{\n", b"[\n", b"{\r", b"[\r"): "JSON",
    (b"<!DOCTYPE", b"<!doctype", b"<html", b"<?xml"): "a web page or XML",
}


def open_files(given: str, options: ReadOptions, needs: Needs) -> RawTable:
    if "://" in given:
        raise InputError(f"{given} is a web address. Download the file and give its path.")
    path = os.path.expanduser(given)
    if path == "-":
        return _open_file(path, "standard input", options, needs)
    if os.path.exists(path) and not os.path.isdir(path):
        return _open_file(path, os.path.basename(path), options, needs)
    paths = sorted(_files_in(path), key=_natural_order)
    root = path if os.path.isdir(path) else os.path.commonpath([Path(p).parent for p in paths])
    tables = [_open_file(one, os.path.relpath(one, root or "."), options, needs) for one in paths]
    return _joined([_with_folder_columns(table) for table in tables], Path(path).name or path)


def _open_file(path: str, name: str, options: ReadOptions, needs: Needs) -> RawTable:
    """The format is told by the first bytes, since names are often wrong or absent."""
    blob = open_blob(path, name)
    if not blob.size:
        raise InputError(f"{name} is empty. Give a table with rows and columns.")
    magic, named = blob.read(0, 16), {*needs.kinds, *needs.ignored}
    if magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        if name.lower().endswith(".zip"):
            raise InputError(f"{name} is a zip archive. Unpack it and give the table inside.")
        from honestfit.tables.excel import open_excel

        return open_excel(blob, options, named)
    if options.sheet is not None:
        raise InputError(f"{name} is not a workbook, so it has no sheets. Leave out --sheet.")
    if magic.startswith((b"PAR1\x15", b"PAR1\x19", b"ARROW1\0", b"FEA1\0")) or (
        magic.startswith(b"PAR1") and blob.read(blob.size - 4, 4) == b"PAR1"
    ):
        from honestfit.tables.columnar import open_columnar

        return open_columnar(blob, "Parquet" if magic.startswith(b"P") else "Feather", options)
    stata = magic.startswith(b"<stata_dta>") or re.match(rb"[f-s][\x01\x02]\x01", magic)
    if stata or magic.startswith((b"$FL2", b"$FL3")):
        from honestfit.tables.labelled import open_labelled

        return open_labelled(blob, "Stata" if stata else "SPSS", options, needs)
    for starts, what in _OTHER_FORMATS.items():
        if magic.startswith(starts):
            raise InputError(f"{name} is {what}. Save the table as CSV, Excel or Parquet.")
    from honestfit.tables.delimited import open_delimited

    return open_delimited(blob, options, named)


def _files_in(path: str) -> list[str]:
    if os.path.isdir(path):
        found = [
            str(file)
            for file in Path(path).rglob("*")
            if _TABLE_FILE.search(file.name)
            and file.is_file()
            and not any(step.startswith((".", "_")) for step in file.relative_to(path).parts)
        ]
        if not found:
            raise InputError(f"The folder {path} has no CSV or Parquet files. Give a file or glob.")
        return found
    if found := [file for file in glob.glob(path, recursive=True) if os.path.isfile(file)]:
        return found
    from difflib import get_close_matches

    neighbours = glob.glob(os.path.join(glob.escape(os.path.dirname(path)), "*"))
    close = get_close_matches(os.path.basename(path), map(os.path.basename, neighbours), n=1)
    hint = f"Did you mean {close[0]}?" if close else "Check the name and the folder."
    raise InputError(f"There is no file {path}. {hint}")


def _natural_order(path: str) -> list[str]:
    """part-2 comes before part-10."""
    return [step.zfill(20) if step.isdigit() else step for step in re.split(r"(\d+)", path)]


def _joined(tables: Sequence[RawTable], name: str) -> RawTable:
    first = tables[0]
    for table in tables:
        if odd := sorted(set(table.names) ^ set(first.names)):
            raise InputError(
                f"{first.name} and {table.name} have different columns ({listed(odd)}). "
                "Give one file, or a glob that matches only the files of one table."
            )
    notes = dict.fromkeys(note for table in tables for note in table.notes)
    conventions = {table.convention for table in tables}
    return RawTable(
        name,
        first.names,
        [part for table in tables for part in table.parts],
        [f"Read {listed([table.name for table in tables], 3)} as one table.", *list(notes)[:8]],
        first.convention if len(conventions) == 1 else "unknown",
        frozenset.intersection(*(table.numeric for table in tables)),
        sum(table.bytes_to_hold for table in tables),
    )


def _with_folder_columns(table: RawTable) -> RawTable:
    """Partitioned data sets keep some columns only in folder names such as year=2026."""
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


@dataclass(frozen=True)
class _InFolder(Part):
    inner: Part
    values: Mapping[str, str | None]
    any_column: str

    def load(self, names: Sequence[str]) -> Chunk:
        stored = [name for name in names if name not in self.values]
        chunk = self.inner.load(stored or [self.any_column])
        added = {
            name: pl.repeat(value, chunk.size, dtype=pl.String, eager=True)
            for name, value in self.values.items()
        }
        return replace(chunk, cells={**chunk.cells, **added}, part=replace(self, inner=chunk.part))

    def written(self, name: str) -> Cells | None:
        return self.inner.written(name)

    def locate(self, row: int) -> str | None:
        return self.inner.locate(row)
