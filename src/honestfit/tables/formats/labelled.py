"""Opening Stata and SPSS files, whose numbers may stand for labels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import pyreadstat

from honestfit.errors import InputError
from honestfit.options.reading import ReadOptions
from honestfit.tables.cells import as_series
from honestfit.tables.errors import unsupported_file
from honestfit.tables.formats.file_bytes import FileBytes
from honestfit.tables.formats.frames import columns_of, held_table
from honestfit.tables.formats.objects import label_of, labels_as_category
from honestfit.tables.inference.markers import missing_by_column
from honestfit.tables.names import some_of
from honestfit.tables.needs import Needs
from honestfit.tables.parts import RawTable
from honestfit.tables.values.convert import to_labels
from honestfit.tables.values.reading import Reading


def open_labelled(
    file: FileBytes, format: Literal["Stata", "SPSS"], options: ReadOptions, needs: Needs
) -> RawTable:
    """Read the whole file, and turn the columns whose codes have labels into categories."""
    read: Any = pyreadstat.read_dta if format == "Stata" else pyreadstat.read_sav
    with file.open() as stream:
        try:
            columns, about = read(stream, output_format="dict", encoding=options.encoding)
        except Exception as error:  # the library raises many kinds
            if isinstance(error, UnicodeError) or "encoding" in str(error):
                raise InputError(
                    f"The text in {file.name} is not in the encoding that the file names. Give "
                    "the right one with --encoding, such as --encoding cp1252."
                ) from error
            raise unsupported_file(file.name, f"a {format} file", error) from error
    needs = needs.spelled_as(columns)
    missing = missing_by_column(options.missing_markers, list(columns), file.name, False)
    cells, value_labels, partly = columns_of(columns, options), {}, []
    for name, by_code in about.variable_value_labels.items():
        labels = {label_of(code) or "": label.strip() for code, label in by_code.items()}
        codes = to_labels(as_series(cells[name]), Reading("text", missing[name]))
        complete = all(code in labels for code in codes.names)
        if _uses_labels(name, codes.names, labels, needs):
            cells[name], value_labels[name] = labels_as_category(codes.renamed(labels)), labels
        elif not complete:
            partly.append(name)
    notes = [f"Read {some_of(list(value_labels))} by their value labels."] if value_labels else []
    if partly:
        notes.append(
            f"Only some values of {some_of(partly)} have labels, so they were read as numbers "
            "(--categorical uses the labels; --na declares a code missing)."
        )
    return replace(held_table(cells, file.name, notes), value_labels=value_labels)


def _uses_labels(name: str, codes: Sequence[str], labels: Mapping[str, str], needs: Needs) -> bool:
    """Say whether to read a column by its value labels, and not by its codes."""
    if (learned := needs.learned.get(name)) and not learned.value_labels:
        levels = set(learned.levels)
        if len(levels.intersection(labels)) > len(levels.intersection(labels.values())):
            return False  # training saw the codes
    if name in needs.kinds:
        return needs.kinds[name] == "category"
    return all(code in labels for code in codes) and (name != needs.target or len(codes) == 2)
