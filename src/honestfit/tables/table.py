"""The one `Source`: a surveyed table, held in memory or loaded again on every pass."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce

from honestfit.tables import limits
from honestfit.tables.batch import Cutter
from honestfit.tables.options import Needs, ReadOptions
from honestfit.tables.parts import Part, RawTable, changed, where
from honestfit.tables.runners import Runner
from honestfit.tables.source import Batch, Source, Summary
from honestfit.tables.survey import survey


class TableSource(Source):
    def __init__(self, table: RawTable, options: ReadOptions, needs: Needs, runner: Runner) -> None:
        found = survey(table, options, needs, runner)
        self.name, self.rows = table.name, found.starts[-1]
        self.columns, self.notes = tuple(found.columns), tuple(found.notes)
        self._runner, self._parts, self._starts = runner, found.parts, found.starts
        self._cutter = Cutter(table.name, found.readings, limits.batch_rows(len(self.columns)))
        self._held = [
            batch
            for chunk, start in zip(found.chunks, found.starts, strict=False)
            for batch in self._cutter.batches(chunk, start)
        ]

    @property
    def streams(self) -> bool:
        return not self._held

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        yield from self._held
        if self.streams:
            for part, rows in self._filled_parts():
                yield from _load(self._cutter, self._loadable(names), rows, part)

    def reduce(
        self,
        names: Sequence[str],
        per_batch: Callable[[Batch], Summary],
        merge: Callable[[Summary, Summary], Summary],
        label: str = "Reading rows",
    ) -> Summary:
        if not self.streams:
            return super().reduce(names, per_batch, merge, label)
        load = partial(_load, self._cutter, self._loadable(names))

        def summarise(rows: range, part: Part) -> Summary:
            return reduce(merge, map(per_batch, load(rows, part)))

        tasks = [(partial(summarise, rows), part) for part, rows in self._filled_parts()]
        return self._runner.fold(tasks, merge, label)

    def locate(self, row: int) -> str:
        index = min(bisect_right(self._starts, row), len(self._parts)) - 1
        start = self._starts[index]
        return where(self._parts[index], start, row - start, self.name)

    def close(self) -> None:
        self._runner.close()

    def _loadable(self, names: Sequence[str]) -> list[str]:
        """Distinct, and never none, since a load counts its rows by a column."""
        return list(dict.fromkeys(names)) or [self.columns[0].name]

    def _filled_parts(self) -> Iterator[tuple[Part, range]]:
        for part, start, stop in zip(self._parts, self._starts, self._starts[1:], strict=False):
            if stop > start:
                yield part, range(start, stop)


def _load(cutter: Cutter, names: Sequence[str], rows: range, part: Part) -> Iterator[Batch]:
    chunk = part.load(names)
    if chunk.size != len(rows):
        raise changed(cutter.table)
    return cutter.batches(chunk, rows.start)
