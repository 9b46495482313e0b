"""Sources as plain Python values, for comparing."""

import math

from honestfit.options.reading import ReadOptions
from honestfit.tables.needs import Needs
from honestfit.tables.opening import open_table


def options_of(memory=None, **options):
    """Tests may ask for less memory than users can, so that small tables stream."""
    made = ReadOptions(**options)
    if memory is not None:
        object.__setattr__(made, "memory", memory)
    return made


def read(data, needs=None, **options):
    return open_table(data, options_of(**options), needs or Needs())


def values(source):
    """Each column's numbers or labels, with None for a gap, gathered through `reduce`."""
    kinds = {column.name: column.kind for column in source.columns}

    def per_batch(batch):
        found = {}
        for name, kind in kinds.items():
            if kind == "category":
                labels = batch.labels(name)
                found[name] = [None if code < 0 else labels.names[code] for code in labels.codes]
            else:
                numbers = batch.numbers([name])[0].tolist()
                found[name] = [None if math.isnan(value) else value for value in numbers]
        return found

    def merge(first, later):
        for name in first:
            first[name] += later[name]
        return first

    return source.reduce(list(kinds), per_batch, merge)


def said(source):
    return " ".join([*source.notes, *(column.note for column in source.columns)])


def kinds(source):
    return {column.name: column.kind for column in source.columns}
