"""A table that can be read again: held in memory, or loaded on every pass."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce

from honestfit.options.reading import ReadOptions
from honestfit.runtime.threads import Summary, map_and_merge
from honestfit.tables import limits
from honestfit.tables.batch import Batch, Batcher
from honestfit.tables.columns import Column
from honestfit.tables.errors import file_changed
from honestfit.tables.execution.runners import Runner
from honestfit.tables.inference.inspection import inspect
from honestfit.tables.names import matching, not_found
from honestfit.tables.needs import Needs
from honestfit.tables.parts import Part, RawTable, RowsSkipped, locate_row


class Source:
    """A table whose columns have kinds, and whose rows can be passed over any number of times."""

    name: str  # the file's name, or words such as "the data"
    rows: int
    columns: tuple[Column, ...]
    notes: tuple[str, ...]  # reading decisions about the whole table

    def __init__(self, table: RawTable, options: ReadOptions, needs: Needs, runner: Runner) -> None:
        inspection = inspect(table, options, needs, runner)
        self.name, self.rows = table.name, inspection.starts[-1]
        self.columns, self.notes = tuple(inspection.columns), tuple(inspection.notes)
        self._by_name = {column.name: column for column in self.columns}
        self._runner, self._parts, self._starts = runner, inspection.parts, inspection.starts
        self._batcher = Batcher(
            table.name, inspection.readings, limits.batch_rows(len(self.columns))
        )
        self._held = [
            batch
            for loaded, start in zip(inspection.held, inspection.starts, strict=False)
            for batch in self._batcher.batches(loaded, start)
        ]

    @property
    def streams(self) -> bool:
        """Whether every pass reads the rows again, rather than from memory."""
        return not self._held

    @property
    def skipped(self) -> list[str]:
        """The notes on rows that were not read."""
        return [note for note in self.notes if isinstance(note, RowsSkipped)]

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        """Yield the rows in order, holding at least the named columns."""
        yield from self._held
        if self.streams:
            for part, rows in self._filled_parts():
                yield from _load(self._batcher, self._loadable(names), rows, part)

    def reduce(
        self,
        names: Sequence[str],
        per_batch: Callable[[Batch], Summary],
        merge: Callable[[Summary, Summary], Summary],
        label: str = "Reading rows",
    ) -> Summary:
        """Summarise every batch and merge neighbours, earlier one first.

        `merge` must be associative and may reuse its first argument. Both functions may run on
        other threads or machines, so they must not hold the source.
        """
        if not self.streams:
            return map_and_merge(per_batch, self._held, merge, label)
        load = partial(_load, self._batcher, self._loadable(names))

        def summarise(rows: range, part: Part) -> Summary:
            return reduce(merge, map(per_batch, load(rows, part)))

        tasks = [(partial(summarise, rows), part) for part, rows in self._filled_parts()]
        return self._runner.reduce(tasks, merge, label)

    def close(self) -> None:
        """Close any connection that was opened to a cluster. The table can still be read."""
        self._runner.close()

    def locate(self, row: int) -> str:
        """Say where the row with this 0-based position is, in words for a message."""
        index = min(bisect_right(self._starts, row), len(self._parts)) - 1
        start = self._starts[index]
        return locate_row(self._parts[index], start, row - start, self.name)

    def find(self, name: str, option: str) -> Column:
        """Return the column that the user means by `name`, given with the flag `option`."""
        found = matching(self._by_name, name)
        if len(found) != 1:
            raise not_found(list(self._by_name), name, self.name, option)
        return self._by_name[found[0]]

    def _loadable(self, names: Sequence[str]) -> list[str]:
        """Return the names without repeats. A load needs at least one column to count its rows."""
        return list(dict.fromkeys(names)) or [self.columns[0].name]

    def _filled_parts(self) -> Iterator[tuple[Part, range]]:
        """Yield each part that has rows, with their positions in the table."""
        for part, start, stop in zip(self._parts, self._starts, self._starts[1:], strict=False):
            if stop > start:
                yield part, range(start, stop)


def _load(batcher: Batcher, names: Sequence[str], rows: range, part: Part) -> Iterator[Batch]:
    """Load a part again, and refuse it if it no longer has the rows that the first pass counted."""
    loaded = part.load(names)
    if loaded.size != len(rows):
        raise file_changed(batcher.table)
    return batcher.batches(loaded, rows.start)
