"""From a path to a table, in whichever format the file has."""

import os
import re
from functools import partial

from honestfit.errors import InputError
from honestfit.options.reading import ReadOptions
from honestfit.runtime.forking import require_polars
from honestfit.tables.delimited.opening import open_delimited
from honestfit.tables.formats.columnar import open_columnar
from honestfit.tables.formats.file_bytes import open_bytes
from honestfit.tables.formats.folders import open_many
from honestfit.tables.needs import Needs
from honestfit.tables.parts import RawTable

# The first bytes of files that we do not read, and what to call such a file.
_OTHER_FORMATS = {
    (b"%PDF",): "a PDF document",
    (b"\x89PNG", b"\xff\xd8\xff"): "an image",
    (
        *(b"BZh%d1AY" % level for level in range(1, 10)),
        b"\xfd7zXZ",
        b"\x28\xb5\x2f\xfd",
        b"7z\xbc\xaf",
    ): "compressed other than by gzip",
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"): "a pickle, which is not safe to open",
    (b"RDX", b"X\n\0\0"): "an R data file",
    (b"FEA1\0",): "in version 1 of Feather, which is not supported",
    (b"\xff\xff\xff\xff",): "an Arrow stream, which is not supported",
    (b"PARE\x15", b"PARE\x19"): "an encrypted Parquet file",
    (b"\x89HDF", b"MATLAB 5", b"\x93NUMPY"): "a file of arrays",
    (b"Obj\x01", b"ORC\n", b"ORC\x11"): "an Avro or ORC file",
    (b"HEADER RECORD*", b"\0" * 12 + b"\xc2\xea\x81\x60"): "a SAS file",
    (b"SQLite format",): "a database",
    (b'{"', b"[{", b"{\n", b"[\n", b"{\r", b"[\r"): "JSON",
    (b"<!DOCTYPE", b"<!doctype", b"<html", b"<table", b"<?xml"): "a web page or XML",
}


def open_files(given: str, options: ReadOptions, needs: Needs) -> RawTable:
    """Open a file, a folder, a glob or standard input."""
    if "://" in given:
        raise InputError(f"{given} is a web address. Download the file and give its path.")
    require_polars()
    path = os.path.expanduser(given)
    if path == "-":
        return _open_file(path, "standard input", options, needs)
    if os.path.exists(path) and not os.path.isdir(path):
        return _open_file(path, os.path.basename(path), options, needs)

    return open_many(path, partial(_open_file, options=options, needs=needs))


def _open_file(path: str, name: str, options: ReadOptions, needs: Needs) -> RawTable:
    """Open one file, telling its format by its first bytes, since names are often wrong."""
    file = open_bytes(path, name)
    if not file.size:
        raise InputError(f"{name} is empty. Give a table with rows and columns.")
    magic = file.read(0, 16)
    if magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        if name.lower().endswith(".zip"):
            raise InputError(f"{name} is a zip archive. Unpack it and give the table inside.")
        from honestfit.tables.formats.excel import open_excel

        return open_excel(file, options, needs)
    if options.sheet is not None and needs.is_main_table:
        raise InputError(f"{name} is not a workbook, so it has no sheets. Leave out --sheet.")
    if magic.startswith((b"PAR1\x15", b"PAR1\x19", b"ARROW1\0")) or (
        magic.startswith(b"PAR1") and file.read(file.size - 4, 4) == b"PAR1"
    ):
        return open_columnar(file, "Parquet" if magic.startswith(b"P") else "Feather", options)
    stata = magic.startswith(b"<stata_dta>") or re.match(rb"[f-s][\x01\x02]\x01", magic)
    if stata or magic.startswith((b"$FL2", b"$FL3")):
        from honestfit.tables.formats.labelled import open_labelled

        return open_labelled(file, "Stata" if stata else "SPSS", options, needs)
    for starts, what in _OTHER_FORMATS.items():
        if magic.startswith(starts):
            raise InputError(f"{name} is {what}. Save the table as CSV, Excel or Parquet.")

    return open_delimited(file, options, needs)
