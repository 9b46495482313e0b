"""From whatever the user gave to a `Source`."""

import os
from typing import Any

from honestfit.errors import InputError
from honestfit.tables.frames import held_table, is_from
from honestfit.tables.options import Needs, ReadOptions
from honestfit.tables.pairing import with_extras
from honestfit.tables.parts import RawTable
from honestfit.tables.runners import Runner
from honestfit.tables.source import Source


def open_table(data: Any, options: ReadOptions, needs: Needs) -> Source:
    """Open a path, folder, glob, "-", frame, dict of columns or 2-D array."""
    if not isinstance(data, str | os.PathLike):
        return open_xy(data, {}, options, needs)
    from honestfit.tables.files import open_files

    table = open_files(os.fspath(data), options, needs)
    if options.scheduler is None:
        return Source(table, options, needs, Runner())
    return _on_dask(table, options, needs)


def open_xy(X: Any, extras: dict[str, Any], options: ReadOptions, needs: Needs) -> Source:
    """Open predictors with extra 1-D columns (target, weights, groups) placed after them."""
    if isinstance(X, str | os.PathLike):
        if extras:
            raise InputError(f"With a file, give {next(iter(extras))!r} as a column's name.")
        return open_table(X, options, needs)
    if is_from(X, "dask.dataframe", "DataFrame"):
        from honestfit.tables.partitions import partitioned_table

        return _on_dask(partitioned_table(X, extras, options), options, needs)
    if any(is_from(values, "dask.dataframe", "Series", "DataFrame") for values in extras.values()):
        raise InputError("A Dask column needs a Dask frame beside it. Call .compute() on it.")
    cells = with_extras(X, extras, options)
    return Source(held_table(cells), options, needs, Runner())


def _on_dask(table: RawTable, options: ReadOptions, needs: Needs) -> Source:
    from honestfit.tables.cluster import connect

    runner = connect(options.scheduler)
    try:
        return Source(table, options, needs, runner)
    except BaseException:
        runner.close()
        raise
