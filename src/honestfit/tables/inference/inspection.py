"""The first pass over a table: count its rows and decide how each column is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate

from honestfit.errors import InputError
from honestfit.options.reading import ReadOptions
from honestfit.phrases import counted, listed
from honestfit.tables.cells import holds_fractions
from honestfit.tables.choices import NO_CHOICES
from honestfit.tables.columns import Column, Kind
from honestfit.tables.execution.runners import Runner
from honestfit.tables.inference.edges import TAIL_ROWS
from honestfit.tables.inference.evidence import Cell, Evidence
from honestfit.tables.inference.kinds import Decision, target_kind
from honestfit.tables.inference.markers import missing_by_column
from honestfit.tables.inference.notation import Context, proven
from honestfit.tables.inference.series_evidence import gather
from honestfit.tables.inference.subtotals import without_subtotals
from honestfit.tables.names import is_unnamed, some_of
from honestfit.tables.needs import Needs
from honestfit.tables.parts import HeldPart, Loaded, Part, RawTable, RowsSkipped, where
from honestfit.tables.values.levels import gap_words
from honestfit.tables.values.reading import Missing, Reading
from honestfit.tables.values.words import DATE_ORDERS, GROUPING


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
    missing: Mapping[str, Missing]
    hold: bool

    def look(self, index: int, part: Part) -> _Seen:
        loaded = part.load(self.load)
        evidence = {}
        for name in self.unknown:
            cells, wanted = loaded.cells[name], self.wanted.get(name)
            if wanted == "category" and holds_fractions(cells):
                written = loaded.part.written(name)  # 1.10 may be another label than 1.1
                cells = cells if written is None else written
            evidence[name] = gather(cells, index, self.missing[name], wanted)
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
    needs = needs.spelled_as(table.names)
    markers = options.missing_markers
    missing = missing_by_column(markers, table.names, table.name, needs.target is not None)
    result, evidence = _read(table, missing, options, needs, runner)
    if not needs.every_row and options.skip_footer != 0:
        blanked = without_subtotals(
            replace(table, parts=result.parts), result.starts[-1], evidence, runner
        )
        if blanked is not None:
            result, evidence = _read(blanked, missing, options, needs, runner)

    decided = _decide(table, result, evidence, options, needs) if evidence else {}
    for name in table.names:
        if name not in evidence:
            kind, logical = needs.kinds.get(name, "number"), name in table.logical
            column = Column(name, kind, is_unnamed(name), logical=logical)
            decided[name] = column, Reading(merges=needs.learned.get(name, NO_CHOICES).value_labels)
        if name in decided:
            column, reading = decided[name]
            if labels := table.value_labels.get(name):
                column = replace(column, choices=replace(column.choices, value_labels=labels))
            result.columns.append(column)
            result.readings[name] = replace(reading, missing=missing[name]) if markers else reading
    if markers:
        result.notes.append(f"Read {some_of(list(dict.fromkeys(markers)))} as missing.")
    return result


def _read(
    table: RawTable,
    missing: Mapping[str, Missing],
    options: ReadOptions,
    needs: Needs,
    runner: Runner,
) -> tuple[Inspection, dict[str, Evidence]]:
    """Count the rows, and gather evidence on the columns that are not stored as numbers."""
    unknown = [
        name
        for name in table.names
        if name not in table.numeric
        or needs.kinds.get(name) == "date"
        or (table.convention == "sheet" and is_unnamed(name))  # it may be a note beside the table
    ]
    hold = runner.local and table.bytes_to_hold <= options.memory_bytes / 4
    load = table.names if hold else unknown or table.names[:1]
    looker = _Looker(load, unknown, needs.kinds, missing, hold)
    tasks = [(partial(looker.look, index), part) for index, part in enumerate(table.parts)]
    seen = runner.fold(tasks, _merge, f"Reading {table.name}") if tasks else None
    if seen is None or not any(seen.sizes):
        raise InputError(f"{table.name} has column names but no rows. Give a table with data.")
    parts = [learned or sent for learned, sent in zip(seen.parts, table.parts, strict=True)]
    result = Inspection(parts, [0, *accumulate(seen.sizes)], seen.held, [], {}, list(table.notes))
    if seen.empty_rows:
        result.notes.append(RowsSkipped(f"Skipped {counted(seen.empty_rows, 'empty row')}."))
    return result, seen.evidence


def _decide(
    table: RawTable,
    result: Inspection,
    evidence: Mapping[str, Evidence],
    options: ReadOptions,
    needs: Needs,
) -> dict[str, tuple[Column, Reading]]:
    """Decide each column, leaving out those with neither a name nor a value, and add notes."""
    learned, rows = needs.learned, result.starts[-1]

    def is_near_end(cell: Cell) -> bool:
        row = result.starts[cell.part] + cell.row
        return table.convention != "point" and row >= max(rows / 2, rows - 2 * TAIL_ROWS)

    context = Context(
        options,
        table.convention,
        lambda cell: where(result.parts[cell.part], result.starts[cell.part], cell.row, table.name),
        is_near_end,
        needs.only_kinds,
        proven(evidence, GROUPING, {name: own.decimal for name, own in learned.items()}),
        proven(evidence, DATE_ORDERS, {name: own.date_form for name, own in learned.items()}),
    )
    decided = {}
    empty, beside = _outside_table(table.names, evidence, rows, needs.named)
    for name, seen in evidence.items():
        if name in empty or name in beside:
            continue
        wanted = needs.kinds.get(name) or (target_kind(seen) if name == needs.target else None)
        try:
            decision = Decision(name, seen, context, learned.get(name, NO_CHOICES))
            decided[name] = decision.make(wanted)
        except InputError:
            if needs.uses(name):
                raise
            decided[name] = Column(name, "category", is_unnamed(name)), Reading("text")
    if any(reading.form == "," for _, reading in decided.values()):
        result.notes.append("Read commas in numbers as decimal marks (--decimal).")
    texts = (name for name, (_, reading) in decided.items() if reading.form == "text")
    kept = [name for name in texts if "NA" in gap_words(evidence[name].spellings or ())]
    if kept := [name for name in kept if name not in needs.ignored]:
        result.notes.append(f"Kept NA as a label in {listed(kept)} (--na NA reads it as missing).")
    if empty:
        result.notes.append(f"Skipped {counted(len(empty), 'empty column')}.")
    if beside:
        result.notes.append(f"Skipped {some_of(beside)} as nameless notes beside the table.")
    return decided


def _outside_table(
    names: Sequence[str], evidence: Mapping[str, Evidence], rows: int, named: set[str]
) -> tuple[list[str], list[str]]:
    """Return the nameless columns that are empty, and those that hold notes beside the table.

    Notes fill few rows, and an empty column sets them apart from the last named column.
    """
    empty: list[str] = []
    beside: list[str] = []
    past_table = set_apart = False
    for name in names:
        seen = evidence.get(name)
        if not is_unnamed(name):
            past_table, set_apart = True, False
        elif seen is None or name in named:
            continue
        elif not (seen.filled or seen.markers or seen.signs):
            empty.append(name)
            set_apart = past_table
        elif set_apart and 4 * seen.filled <= rows:
            beside.append(name)
    return empty, beside
