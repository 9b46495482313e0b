"""Opening Parquet and Feather files."""

import importlib.util
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import polars as pl

from honestfit.options.reading import ReadOptions
from honestfit.tables import limits
from honestfit.tables.cells import as_series
from honestfit.tables.errors import damaged_file, unsupported_file
from honestfit.tables.formats.file_bytes import FileBytes
from honestfit.tables.formats.frames import cells_of
from honestfit.tables.formats.objects import as_category
from honestfit.tables.formats.pandas_metadata import PandasMetadata
from honestfit.tables.names import usable_names
from honestfit.tables.parts import LoadedPart, Part, RawTable

Format = Literal["Parquet", "Feather"]
_MAGIC = {"Parquet": b"PAR1", "Feather": b"ARROW1"}


@dataclass(frozen=True, eq=False)
class RowRange(Part):
    """Consecutive rows of a Parquet or Feather file, whose columns are at `positions`."""

    file: FileBytes
    format: Format
    positions: dict[str, int]
    start: int
    size: int
    categories: frozenset[str]

    def load(self, names: Sequence[str]) -> LoadedPart:
        with _scan(self.file, self.format) as scan:
            chosen = pl.nth([self.positions[name] for name in names])
            frame = scan.slice(self.start, self.size).select(chosen).collect()
        cells = {}
        for name, column in zip(names, frame, strict=True):
            plain = cells_of(column, name)
            cells[name] = as_category(as_series(plain)) if name in self.categories else plain
        return LoadedPart(frame.height, cells, self)

    def locate(self, row: int) -> str:
        return f"row {self.start + row + 1:,} of {self.file.name}"


@dataclass(frozen=True, eq=False)
class RecordBatch(Part):
    """One batch of a Feather file, read by pyarrow. polars refuses pandas' categories with gaps."""

    file: FileBytes
    positions: dict[str, int]
    index: int

    def load(self, names: Sequence[str]) -> LoadedPart:
        with _arrow_file(self.file) as reader:
            batch = reader.get_batch(self.index)
        cells = {name: cells_of(batch.column(self.positions[name]), name) for name in names}
        return LoadedPart(batch.num_rows, cells, self)


def open_columnar(file: FileBytes, format: Format, options: ReadOptions) -> RawTable:
    """Read the file's schema, and cut its rows into parts that are loaded when they are needed."""
    with _scan(file, format) as scan:
        schema = scan.collect_schema()
        rows = scan.select(pl.len()).collect().item()
    limits.check_width(len(schema), file.name)
    names = usable_names(schema.names(), file.name, options.rename_duplicates)
    pandas = PandasMetadata.of(file, len(_MAGIC[format]))
    positions = {name: j for j, name in enumerate(names) if name not in pandas.row_labels}
    names, dtypes = list(positions), schema.dtypes()
    numeric = frozenset(name for name in names if dtypes[positions[name]].is_numeric())
    categories, numeric = numeric & pandas.categories, numeric - pandas.categories
    # Once loaded, a number takes 8 bytes, and text is taken to need 40.
    row_bytes = max(8, 8 * len(numeric) + 40 * (len(names) - len(numeric)))
    step = max(1, 4 * limits.part_bytes(options.memory_bytes) // row_bytes)
    parts: list[Part] = [
        RowRange(file, format, positions, start, min(step, rows - start), categories)
        for start in range(0, rows, step)
    ]
    if format == "Feather" and pandas.categories and importlib.util.find_spec("pyarrow"):
        with _arrow_file(file) as reader:
            parts = [RecordBatch(file, positions, j) for j in range(reader.num_record_batches)]
    return RawTable(
        file.name,
        names,
        parts,
        numeric=numeric,
        bytes_to_hold=rows * row_bytes,
        is_copy=file.is_copy,
    )


@contextmanager
def _arrow_file(file: FileBytes) -> Iterator[Any]:
    import pyarrow

    with file.open() as stream:
        try:
            yield pyarrow.ipc.open_file(stream)
        except pyarrow.ArrowException as error:
            raise unsupported_file(file.name, "Feather", error) from error


@contextmanager
def _scan(file: FileBytes, format: Format) -> Iterator[pl.LazyFrame]:
    """Yield a lazy frame of the file, and report any failure to read it as an InputError."""
    scanner = pl.scan_parquet if format == "Parquet" else pl.scan_ipc
    with file.guard():
        try:
            yield scanner(file.content, glob=False, hive_partitioning=False)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            is_whole = file.read(max(0, file.size - 6), 6).endswith(_MAGIC[format])
            raise (unsupported_file if is_whole else damaged_file)(
                file.name, format, error
            ) from error
