"""Too few rows in all or of one level, copied rows, and test rows that may mislead."""

from collections.abc import Iterator

import numpy as np

from honestfit.arrays import Ints, equal_pairs
from honestfit.data.chunk import Chunk
from honestfit.data.splits.copies import whole_row_keys
from honestfit.features.prepare import Prepared
from honestfit.features.rows import Rows, Stream
from honestfit.models.novelty import Novelty
from honestfit.phrases import counted, listed
from honestfit.results.findings import EXAMPLE_ROWS, Finding, Severity
from honestfit.tables.batch import Batch

_FEW_ROWS, _FEW_GROUPS = 30, 10
# Below this many rows of a level, and this share, its rows and not the table's size set the error.
_FEW_OF_A_LEVEL, _SMALL_SHARE = 50, 0.2


def row_findings(table: Prepared) -> Iterator[Finding]:
    """Yield the findings on the rows as a whole."""
    yield from _few_rows(table)
    yield from _copies(table)
    if table.test is not None:
        yield from _test_rows(table, table.test)
    yield from _rare_level(table.rows)


def _few_rows(table: Prepared) -> Iterator[Finding]:
    """Warn of too few rows for plain regression, or of too few groups."""
    rows, groups = table.rows, table.census.groups
    coefficients = sum(rows.encoding.widths()) + 1
    if rows.n < max(_FEW_ROWS, 2 * coefficients):
        what = f"{rows.n:,} training rows for {coefficients:,} coefficients at order 1"
    elif groups is not None and len(groups.keys) < _FEW_GROUPS:
        what = f"{counted(len(groups.keys), 'group')} of {table.roles.group or 'related rows'}"
    else:
        return
    message = (
        f"There are only {what}, so every score is rough. Quote the interval, and collect more."
    )
    yield Finding("few_rows", message, "warning")


def _rare_level(rows: Rows) -> Iterator[Finding]:
    """Report a two-level target that has few rows of one level."""
    target, rarer = rows.target, int(rows.sample.y.mean() < 0.5)
    if not target.levels or np.count_nonzero(rows.sample.y == rarer) >= _FEW_OF_A_LEVEL:
        return

    def find(chunk: Chunk) -> Ints:
        return chunk.row[np.flatnonzero(chunk.y == rarer)[:_FEW_OF_A_LEVEL]]

    # A sample may hold none of so few rows, so they are looked for in the whole table.
    found = rows.reduce(find, lambda a, b: np.append(a, b)[:_FEW_OF_A_LEVEL], "Counting levels")
    if len(found) < min(_FEW_OF_A_LEVEL, _SMALL_SHARE * rows.n):
        message = (
            f"{target.name} is {target.levels[rarer]} in only {counted(len(found), 'row')}, and "
            "every score rests on those. Quote the interval, and collect more such rows."
        )
        examples = tuple((found[:EXAMPLE_ROWS] + 1).tolist())
        yield Finding("rare_level", message, "warning", (target.name,), examples)


def _copies(table: Prepared) -> Iterator[Finding]:
    """Report rows that repeat earlier ones, and say how the folds treat them."""
    rows = table.rows
    if (copies := rows.splits.copies) is None:
        return
    handled = "Copies are held out together, so that no row is tested on its own twin."
    if table.roles.folds:
        handled = "Your folds decide whether a row is tested on its own twin."
    elif table.roles.group or table.roles.time:
        handled = "Copies in one group or at one time are held out together; others are not."
    amount = counted(copies.rows, "row") if copies.listed else f"About {copies.rows:,} rows"
    unused = {table.roles.time, table.roles.group} - {None, *rows.encoding.layout.predictor_names}
    how = f"apart from {listed(sorted(map(str, unused)))}" if unused else "exactly"
    repeat = "repeats" if copies.rows == 1 else "repeat"
    message = (
        f"{amount} {repeat} an earlier row {how}, which chance does not "
        f"explain. {handled} If they are a mistake, remove them from the file."
    )
    examples = rows.sample.row[~rows.sample.original][:EXAMPLE_ROWS] + 1
    severity: Severity = "warning" if copies.rows > rows.n / 100 else "note"
    yield Finding("copied_rows", message, severity, rows=tuple(examples.tolist()))


def _test_rows(table: Prepared, test: Stream) -> Iterator[Finding]:
    """Report test rows that are unlike the training rows, or that training also has."""
    encoding, sample = table.rows.encoding, table.rows.sample
    trained = np.sort(whole_row_keys(sample.numbers, sample.codes, sample.y))

    def look(chunk: Chunk) -> tuple[Novelty, int]:
        keys = whole_row_keys(chunk.numbers, chunk.codes, chunk.y)
        twins = trained.take(np.searchsorted(trained, keys), mode="clip") == keys
        return Novelty.of(encoding, chunk, chunk.row), int(twins.sum())

    novelty, twins = test.reduce(
        look, lambda a, b: (a[0].merge(b[0]), a[1] + b[1]), "Checking test rows"
    )
    yield from novelty.findings(encoding, "test row")
    # Rows of a table with few distinct values coincide by chance, in training as much as in test.
    coincide = equal_pairs(trained) > 0 and table.rows.splits.copies is None
    if twins and not coincide and table.rows.splits.scheme in ("rows", "copies"):
        # Of a streamed table, only the sample's rows can be recognised.
        amount = counted(twins, "test row") if table.rows.small else f"At least {twins:,} test rows"
        yield _shared(f"{amount} also appear among the training rows")
    if shared := _shared_groups(table, test):
        yield _shared(f"{counted(shared, 'test row')} belong to groups that training also has")


def _shared(evidence: str) -> Finding:
    message = (
        f"{evidence}, which flatters the test scores. Quote the cross-validated R², or split again."
    )
    return Finding("shared_with_test", message, "warning")


def _shared_groups(table: Prepared, test: Stream) -> int:
    """Count the test rows that belong to a group which also has training rows."""
    roles, groups, splits = test.reader.roles, table.census.groups, test.reader.splits
    if groups is None or roles.group is None or (table.preparation.test_share and not roles.time):
        return 0
    by_time = splits and splits.by_time

    def count(batch: Batch) -> int:
        usable = roles.read(batch)
        assert usable.group is not None
        tested = usable.marked_test | (splits is None)
        if by_time and usable.time is not None:
            tested |= usable.time >= by_time.test_start
        return int(np.isin(usable.group[tested], groups.keys).sum())

    return test.source.reduce(roles.names, count, int.__add__, "Checking test groups")
