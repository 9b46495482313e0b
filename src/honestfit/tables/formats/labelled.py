"""Opening Stata and SPSS files, whose numbers may stand for labels."""

from typing import Any, Literal

import numpy as np
import polars as pl
import pyreadstat

from honestfit.options.reading import ReadOptions
from honestfit.tables.cells import as_series
from honestfit.tables.formats.blobs import Blob
from honestfit.tables.formats.frames import columns_of, held_table
from honestfit.tables.names import resolve, some_of
from honestfit.tables.needs import Needs
from honestfit.tables.parts import RawTable, damaged
from honestfit.tables.values.reading import Missing


def open_labelled(
    blob: Blob, format: Literal["Stata", "SPSS"], options: ReadOptions, needs: Needs
) -> RawTable:
    read: Any = pyreadstat.read_dta if format == "Stata" else pyreadstat.read_sav
    with blob.open() as stream:
        try:
            columns, about = read(stream, output_format="dict", encoding=options.encoding)
        except Exception as error:  # the library raises many kinds for a damaged file
            raise damaged(blob.name, f"a {format} file", error) from error
    wanted = {name: needs.kinds[typed] for name, typed in resolve(columns, needs.kinds).items()}
    gaps = {None, "", *Missing.of(options.missing_markers).numbers}
    named, partly = [], []
    for name, labels in about.variable_value_labels.items():
        values = [None if value != value or value in gaps else value for value in columns[name]]
        complete = all(value is None or value in labels for value in values)
        if wanted.get(name) == "category" or (complete and name not in wanted):
            columns[name] = np.array([labels.get(value, value) for value in values], dtype=object)
            named.append(name)
        elif not complete:
            partly.append(name)
    cells = columns_of(columns, options)
    for name in named:
        cells[name] = as_series(cells[name]).cast(pl.String).cast(pl.Categorical)
    notes = [f"Read {some_of(named)} by their value labels."] if named else []
    if partly:
        notes.append(
            f"Only some values of {some_of(partly)} have labels, so they were read as numbers "
            "(--categorical uses the labels; --na declares a code missing)."
        )
    return held_table(cells, blob.name, notes)
