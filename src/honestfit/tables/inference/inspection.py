"""The first pass over a table: count its rows and decide how each column is read."""

from collections.abc import Iterator, Mapping, Sequence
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
from honestfit.tables.inference.evidence import Evidence, Example
from honestfit.tables.inference.footer import TAIL_ROWS
from honestfit.tables.inference.gathering import gather
from honestfit.tables.inference.kinds import ColumnDecision, target_kind
from honestfit.tables.inference.markers import missing_by_column
from honestfit.tables.inference.notation import Context, proven_forms
from honestfit.tables.inference.subtotals import without_subtotals
from honestfit.tables.names import is_unnamed, some_of
from honestfit.tables.needs import Needs
from honestfit.tables.parts import HeldPart, LoadedPart, Part, RawTable, RowsSkipped, locate_row
from honestfit.tables.values.levels import gap_words
from honestfit.tables.values.reading import Missing, Reading
from honestfit.tables.values.words import DATE_ORDERS, GROUPING


@dataclass(frozen=True, eq=False)
class Inspection:
    """What the first pass found: the table's parts and rows, and how to read each column."""

    parts: list[Part]
    starts: list[int]  # rows before each part, then the total
    held: list[LoadedPart]  # empty unless the table is held
    columns: list[Column]
    readings: dict[str, Reading]
    notes: list[str]


@dataclass
class _PartSummary:
    """What the first pass found in some consecutive parts."""

    parts: list[Part | None]  # as the first load left them; None for one that holds its own cells
    sizes: list[int]
    held: list[LoadedPart]
    empty_rows: int
    evidence: dict[str, Evidence]


@dataclass(frozen=True, eq=False)
class _Inspector:
    """Loads a part and gathers its evidence. It holds no rows, so it can be sent to a worker."""

    load: Sequence[str]
    unknown: Sequence[str]  # the columns whose kind depends on their cells
    wanted: Mapping[str, Kind]
    missing: Mapping[str, Missing]
    hold: bool  # keep the loaded cells, so that later passes need not read them

    def summarise(self, index: int, part: Part) -> _PartSummary:
        loaded = part.load(self.load)
        evidence = {}
        for name in self.unknown:
            cells, wanted = loaded.cells[name], self.wanted.get(name)
            if wanted == "category" and holds_fractions(cells):
                written = loaded.part.written(name)  # 1.10 may be another label than 1.1
                cells = cells if written is None else written
            evidence[name] = gather(cells, index, self.missing[name], wanted)
            evidence[name].markers.update(loaded.markers.get(name, ()))
        # A part that holds its cells would carry them back from a worker.
        checked = None if isinstance(loaded.part, HeldPart) else loaded.part
        held = [loaded] if self.hold else []
        return _PartSummary([checked], [loaded.size], held, loaded.empty_rows, evidence)


def _merge(first: _PartSummary, later: _PartSummary) -> _PartSummary:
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
    missing = missing_by_column(markers, table.names, table.name, needs.is_main_table)
    inspection, evidence = _first_pass(table, missing, options, needs, runner)
    if not needs.every_row and options.skip_footer != 0:
        blanked = without_subtotals(
            replace(table, parts=inspection.parts), inspection.starts[-1], evidence, runner
        )
        if blanked is not None:
            inspection, evidence = _first_pass(blanked, missing, options, needs, runner)

    decided = _decide(table, inspection, evidence, options, needs) if evidence else {}
    for name in table.names:
        if name not in evidence:  # it is stored as numbers
            kind, logical = needs.kinds.get(name, "number"), name in table.logical
            column = Column(name, kind, is_unnamed(name), logical=logical)
            decided[name] = column, Reading(merges=needs.learned.get(name, NO_CHOICES).value_labels)
        if name in decided:
            column, reading = decided[name]
            if labels := table.value_labels.get(name):
                column = replace(column, choices=replace(column.choices, value_labels=labels))
            inspection.columns.append(column)
            inspection.readings[name] = (
                replace(reading, missing=missing[name]) if markers else reading
            )
    if markers:
        inspection.notes.append(f"Read {some_of(list(dict.fromkeys(markers)))} as missing.")
    return inspection


def _first_pass(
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
    inspector = _Inspector(load, unknown, needs.kinds, missing, hold)
    tasks = [(partial(inspector.summarise, index), part) for index, part in enumerate(table.parts)]
    found = runner.reduce(tasks, _merge, f"Reading {table.name}") if tasks else None
    if found is None or not any(found.sizes):
        raise InputError(f"{table.name} has column names but no rows. Give a table with data.")
    parts = [checked or sent for checked, sent in zip(found.parts, table.parts, strict=True)]
    inspection = Inspection(
        parts, [0, *accumulate(found.sizes)], found.held, [], {}, list(table.notes)
    )
    if found.empty_rows:
        inspection.notes.append(RowsSkipped(f"Skipped {counted(found.empty_rows, 'empty row')}."))
    return inspection, found.evidence


def _decide(
    table: RawTable,
    inspection: Inspection,
    evidence: Mapping[str, Evidence],
    options: ReadOptions,
    needs: Needs,
) -> dict[str, tuple[Column, Reading]]:
    """Decide each column, leaving out those with neither a name nor a value, and add notes."""
    learned, rows = needs.learned, inspection.starts[-1]

    def is_near_end(cell: Example) -> bool:
        row = inspection.starts[cell.part] + cell.row
        return table.convention != "point" and row >= max(rows / 2, rows - 2 * TAIL_ROWS)

    context = Context(
        options,
        table.convention,
        lambda cell: locate_row(
            inspection.parts[cell.part], inspection.starts[cell.part], cell.row, table.name
        ),
        is_near_end,
        needs.only_kinds,
        proven_forms(evidence, GROUPING, {name: own.decimal for name, own in learned.items()}),
        proven_forms(evidence, DATE_ORDERS, {name: own.date_form for name, own in learned.items()}),
    )
    decided = {}
    empty, beside = _outside_table(table.names, evidence, rows, needs.named)
    for name, found in evidence.items():
        if name in empty or name in beside:
            continue
        wanted = needs.kinds.get(name) or (target_kind(found) if name == needs.target else None)
        try:
            decision = ColumnDecision(name, found, context, learned.get(name, NO_CHOICES))
            decided[name] = decision.make(wanted)
        except InputError:
            if needs.uses(name):
                raise
            decided[name] = Column(name, "category", is_unnamed(name)), Reading("text")
    inspection.notes.extend(_reading_notes(decided, evidence, needs))
    if empty:
        inspection.notes.append(f"Skipped {counted(len(empty), 'empty column')}.")
    if beside:
        inspection.notes.append(f"Skipped {some_of(beside)} as nameless notes beside the table.")
    return decided


def _reading_notes(
    decided: Mapping[str, tuple[Column, Reading]], evidence: Mapping[str, Evidence], needs: Needs
) -> Iterator[str]:
    """Yield the notes on decimal commas, and on columns in which NA is a label."""
    forms = {name: reading.form for name, (_, reading) in decided.items()}
    if "," in forms.values():
        yield "Read commas in numbers as decimal marks (--decimal)."
    texts = [name for name, form in forms.items() if form == "text" and name not in needs.ignored]
    if kept := [name for name in texts if "NA" in gap_words(evidence[name].spellings or ())]:
        yield f"Kept NA as a label in {listed(kept)} (--na NA reads it as missing)."


def _outside_table(
    names: Sequence[str], evidence: Mapping[str, Evidence], rows: int, named: set[str]
) -> tuple[list[str], list[str]]:
    """Return the nameless columns that are empty, and those that hold notes beside the table.

    Notes fill at most a quarter of the rows, and an empty column sets them apart from the
    last named column.
    """
    empty: list[str] = []
    beside: list[str] = []
    past_table = set_apart = False
    for name in names:
        found = evidence.get(name)
        if not is_unnamed(name):
            past_table, set_apart = True, False
        elif found is None or name in named:
            continue
        elif not (found.filled or found.markers or found.traits):
            empty.append(name)
            set_apart = past_table
        elif set_apart and 4 * found.filled <= rows:
            beside.append(name)
    return empty, beside
