"""Opening whatever the user gave as a `Source`."""

import os
from dataclasses import replace
from typing import Any

from narwhals import dependencies as frames

from honestfit.errors import InputError
from honestfit.options.reading import ReadOptions
from honestfit.tables.execution.cluster import connect
from honestfit.tables.execution.runners import Runner
from honestfit.tables.formats.files import open_files
from honestfit.tables.formats.frames import held_table
from honestfit.tables.formats.pairing import with_extras
from honestfit.tables.needs import Needs
from honestfit.tables.parts import RawTable
from honestfit.tables.source import Source


def open_table(data: Any, options: ReadOptions, needs: Needs) -> Source:
    """Open a path, folder, glob, "-", frame, dict of columns or 2-D array."""
    if not isinstance(data, str | os.PathLike):
        return open_xy(data, {}, options, needs)

    table = open_files(os.fspath(data), options, needs)
    if options.scheduler is None:
        return Source(table, options, needs, Runner())
    if table.is_copy:
        note = f"Read {table.name} here, since workers need an unpacked UTF-8 file (--scheduler)."
        return Source(replace(table, notes=[*table.notes, note]), options, needs, Runner())
    return _on_dask(table, options, needs)


def open_xy(X: Any, extras: dict[str, Any], options: ReadOptions, needs: Needs) -> Source:
    """Open predictors with extra 1-D columns (target, weights, groups) placed after them."""
    if isinstance(X, str | os.PathLike):
        if extras:
            raise InputError(f"With a file, give {next(iter(extras))!r} as a column's name.")
        return open_table(X, options, needs)
    if frames.is_dask_dataframe(X):
        from honestfit.tables.formats.partitions import partitioned_table

        return _on_dask(partitioned_table(X, extras, options), options, needs)
    if any(hasattr(values, "npartitions") for values in extras.values()):
        raise InputError("A Dask column needs a Dask frame beside it. Call .compute() on it.")
    cells = with_extras(X, extras, options)
    return Source(held_table(cells), options, needs, Runner())


def _on_dask(table: RawTable, options: ReadOptions, needs: Needs) -> Source:
    """Open a table whose passes run on Dask, and disconnect at once if it is refused."""
    runner = connect(options.scheduler)
    try:
        return Source(table, options, needs, runner)
    except BaseException:
        runner.close()
        raise
