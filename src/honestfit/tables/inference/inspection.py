"""The first pass over a table: count its rows and decide how each column is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate

from honestfit.errors import InputError
from honestfit.options.reading import ReadOptions
from honestfit.phrases import counted, listed
from honestfit.tables.cells import holds_fractions
from honestfit.tables.columns import Column, Kind
from honestfit.tables.execution.runners import Runner
from honestfit.tables.inference.evidence import Evidence
from honestfit.tables.inference.kinds import Context, Decision, proven
from honestfit.tables.inference.series_evidence import gather
from honestfit.tables.names import is_unnamed, resolve, some_of
from honestfit.tables.needs import Needs
from honestfit.tables.parts import HeldPart, Loaded, Part, RawTable, where
from honestfit.tables.values.levels import gap_words
from honestfit.tables.values.reading import Missing, Reading
from honestfit.tables.values.words import DATE_ORDERS


@dataclass(frozen=True, eq=False)
class Inspection:
    parts: list[Part]
    starts: list[int]  # rows before each part, then the total
    held: list[Loaded]  # empty unless the table is held
    columns: list[Column]
    readings: dict[str, Reading]
    notes: list[str]


@dataclass
class _Seen:
    parts: list[Part | None]  # None for held cells, which must not travel
    sizes: list[int]
    held: list[Loaded]
    empty_rows: int
    evidence: dict[str, Evidence]


@dataclass(frozen=True, eq=False)
class _Looker:
    load: Sequence[str]
    unknown: Sequence[str]
    wanted: Mapping[str, Kind]
    missing: Missing
    hold: bool

    def look(self, index: int, part: Part) -> _Seen:
        loaded = part.load(self.load)
        evidence = {}
        for name in self.unknown:
            cells, wanted = loaded.cells[name], self.wanted.get(name)
            if wanted == "category" and holds_fractions(cells):
                written = loaded.part.written(name)  # 1.10 may be another label than 1.1
                cells = cells if written is None else written
            evidence[name] = gather(cells, index, self.missing, wanted)
            evidence[name].markers.update(loaded.markers.get(name, ()))
        learned = None if isinstance(loaded.part, HeldPart) else loaded.part
        held = [loaded] if self.hold else []
        return _Seen([learned], [loaded.size], held, loaded.empty_rows, evidence)


def _merge(first: _Seen, later: _Seen) -> _Seen:
    first.parts += later.parts
    first.sizes += later.sizes
    first.held += later.held
    first.empty_rows += later.empty_rows
    for name, evidence in later.evidence.items():
        first.evidence[name].add(evidence)
    return first


def inspect(table: RawTable, options: ReadOptions, needs: Needs, runner: Runner) -> Inspection:
    """Read every part once, merge the evidence on each column, and decide how to read it."""
    if not table.names:
        raise InputError(f"{table.name} has no columns. Give a table with rows and columns.")
    typed = resolve(table.names, needs.kinds)
    wanted = {name: needs.kinds[as_typed] for name, as_typed in typed.items()}
    unknown = [
        name for name in table.names if name not in table.numeric or wanted.get(name) == "date"
    ]
    missing = Missing.of(options.missing_markers)
    hold = runner.local and table.bytes_to_hold <= options.memory_bytes / 4
    load = table.names if hold else unknown or table.names[:1]
    looker = _Looker(load, unknown, wanted, missing, hold)
    tasks = [(partial(looker.look, index), part) for index, part in enumerate(table.parts)]
    seen = runner.fold(tasks, _merge, f"Reading {table.name}") if tasks else None
    if seen is None or not any(seen.sizes):
        raise InputError(f"{table.name} has column names but no rows. Give a table with data.")
    parts = [learned or sent for learned, sent in zip(seen.parts, table.parts, strict=True)]
    result = Inspection(parts, [0, *accumulate(seen.sizes)], seen.held, [], {}, list(table.notes))
    if seen.empty_rows:
        result.notes.append(f"Skipped {counted(seen.empty_rows, 'empty row')}.")
    decided = _decide(table, result, seen.evidence, wanted, options, needs) if unknown else {}
    plain = Reading(missing=missing)
    for name in table.names:
        if name not in seen.evidence:
            kind, logical = wanted.get(name, "number"), name in table.logical
            decided[name] = Column(name, kind, is_unnamed(name), logical=logical), plain
        if name in decided:
            column, result.readings[name] = decided[name]
            result.columns.append(column)
    if options.na:
        result.notes.append(f"Read {some_of(missing.texts)} as missing.")
    return result


def _decide(
    table: RawTable,
    result: Inspection,
    evidence: Mapping[str, Evidence],
    wanted: Mapping[str, Kind],
    options: ReadOptions,
    needs: Needs,
) -> dict[str, tuple[Column, Reading]]:
    """Decide each column, leaving out those with neither a name nor a value, and add notes."""

    context = Context(
        options,
        table.convention,
        lambda cell: where(result.parts[cell.part], result.starts[cell.part], cell.row, table.name),
        needs.only_kinds,
        proven(evidence.values(), (".", ",")),
        proven(evidence.values(), DATE_ORDERS),
    )
    ignored = resolve(table.names, needs.ignored)
    decided = {}
    for name, seen in evidence.items():
        blank = not (seen.filled or seen.markers or seen.signs)
        if blank and is_unnamed(name) and name not in wanted and name not in ignored:
            continue
        try:
            decided[name] = Decision(name, seen, context).make(wanted.get(name))
        except InputError:
            if name not in ignored and (name in wanted or not needs.only_kinds):
                raise
            decided[name] = Column(name, "category", is_unnamed(name)), Reading("text")
    if any(reading.form == "," for _, reading in decided.values()):
        result.notes.append("Read commas in numbers as decimal marks (--decimal).")
    texts = (name for name, (_, reading) in decided.items() if reading.form == "text")
    kept = [name for name in texts if "NA" in gap_words(evidence[name].spellings or ())]
    if kept := [name for name in kept if name not in ignored]:
        result.notes.append(f"Kept NA as a label in {listed(kept)} (--na NA reads it as missing).")
    if dropped := len(evidence) - len(decided):
        result.notes.append(f"Skipped {counted(dropped, 'empty column')}.")
    return decided
