"""Opening Parquet and Feather files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import polars as pl

from honestfit.options.reading import ReadOptions
from honestfit.tables import limits
from honestfit.tables.formats.blobs import Blob
from honestfit.tables.formats.frames import cells_of
from honestfit.tables.names import usable_names
from honestfit.tables.parts import Loaded, Part, RawTable, damaged

Format = Literal["Parquet", "Feather"]


@dataclass(frozen=True, eq=False)
class Slice(Part):
    blob: Blob
    format: Format
    positions: dict[str, int]
    start: int
    size: int

    def load(self, names: Sequence[str]) -> Loaded:
        with _scan(self.blob, self.format) as scan:
            chosen = pl.nth([self.positions[name] for name in names])
            frame = scan.slice(self.start, self.size).select(chosen).collect()
        cells = {name: cells_of(column, name) for name, column in zip(names, frame, strict=True)}
        return Loaded(frame.height, cells, self)

    def locate(self, row: int) -> str:
        return f"row {self.start + row + 1:,} of {self.blob.name}"


def open_columnar(blob: Blob, format: Format, options: ReadOptions) -> RawTable:
    with _scan(blob, format) as scan:
        schema = scan.collect_schema()
        rows = scan.select(pl.len()).collect().item()
    limits.check_width(len(schema), blob.name)
    names = usable_names(schema.names(), blob.name, options.rename_duplicates)
    positions = {name: position for position, name in enumerate(names)}
    numeric = frozenset(
        name for name, dtype in zip(names, schema.dtypes(), strict=True) if dtype.is_numeric()
    )
    row_bytes = max(8, 8 * len(numeric) + 40 * (len(names) - len(numeric)))
    step = max(1, 4 * limits.block_bytes(options.memory_bytes) // row_bytes)
    parts = [
        Slice(blob, format, positions, start, min(step, rows - start))
        for start in range(0, rows, step)
    ]
    return RawTable(blob.name, names, parts, numeric=numeric, bytes_to_hold=rows * row_bytes)


@contextmanager
def _scan(blob: Blob, format: Format) -> Iterator[pl.LazyFrame]:
    scanner = pl.scan_parquet if format == "Parquet" else pl.scan_ipc
    with blob.guard():
        try:
            yield scanner(blob.content, glob=False, hive_partitioning=False)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise damaged(blob.name, format, error) from error
