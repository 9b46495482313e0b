"""From a table and its roles to training rows and test rows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from honestfit.data.census import Census, take_census, thinned
from honestfit.data.chunk import Chunk
from honestfit.data.keys import row_keys
from honestfit.data.roles import Roles
from honestfit.data.splits.assigners import TEST
from honestfit.data.splits.copies import Copies, CopySketch
from honestfit.data.splits.folds import FOLDS, Splits
from honestfit.errors import InputError
from honestfit.features.calendar import supported_parts
from honestfit.features.layout import Layout
from honestfit.features.rows import Reader, Rows, Stream
from honestfit.features.selection import Predictors, check_magnitudes, choose_predictors
from honestfit.features.survey import NO_PREDICTORS, Survey, Surveyor, most_labels, sample_rows
from honestfit.options.reading import DEFAULT_MEMORY
from honestfit.phrases import counted
from honestfit.tables.columns import Column
from honestfit.tables.source import Source


@dataclass(frozen=True, eq=False)
class Preparation:
    """The settings by which `prepare` splits the rows and encodes the predictors."""

    keep: Collection[str] = ()  # never removed as an identifier or a constant
    standardize: bool = True
    test_share: float = 0.0
    rows: int | None = None
    seed: int = 0
    folds: int = FOLDS
    fewest_rows: int = 3
    memory: int = DEFAULT_MEMORY
    holds_out: bool = True  # if no row ever is, copies of a row need not be found
    calendar: str | None = None  # dates that give their calendar parts, though not a predictor


@dataclass(frozen=True, eq=False)
class Prepared:
    """A table whose rows have been split, and whose predictors have been chosen and encoded."""

    source: Source
    roles: Roles
    preparation: Preparation
    rows: Rows  # the training rows
    test: Stream | None
    test_rows: int
    census: Census
    identifiers: tuple[str, ...]
    constants: tuple[str, ...]
    ticks: frozenset[str]
    too_varied: tuple[str, ...]


def prepare(
    source: Source, roles: Roles, columns: Sequence[Column], preparation: Preparation
) -> Prepared:
    """Count the rows, split them, and learn the encoding of `columns` from the training rows.

    If the table turns out to hold copied rows, it is split again so that they stay together.
    """
    given_roles, census = roles, take_census(source, roles)
    _require_rows(source, census, census.pool, preparation.fewest_rows)
    if preparation.rows is not None:
        roles = thinned(roles, census, preparation.rows, preparation.seed)
        census = take_census(source, roles)
    calendar = None
    if preparation.calendar and supported_parts(census.times, with_year=True):
        given = {column.name: column for column in columns}
        calendar = None if preparation.calendar in given else preparation.calendar
        columns = [given.get(c.name, c) for c in source.columns if c.name in {*given, calendar}]

    def attempt(copies: Copies | None, keyed: Layout) -> tuple[Splits, Survey, Predictors]:
        splits = Splits.plan(
            roles, census, preparation.test_share, preparation.seed, copies, preparation.folds
        )
        share = sample_rows(len(columns)) / max(1, splits.by_row.rows - splits.by_row.held_out)
        reader = Reader(roles, keyed, splits, ())
        surveyor = Surveyor(reader, columns, splits.cells, share, most_labels(preparation.memory))
        survey = source.reduce(surveyor.names, surveyor.survey, Survey.merge, "Reading columns")
        _require_rows(source, census, int(survey.cell_sizes.sum()), preparation.fewest_rows)
        check_magnitudes(survey.y_moments, [roles.target.name])
        return (
            splits,
            survey,
            choose_predictors(survey, columns, preparation.keep, preparation.standardize, calendar),
        )

    def training_rows(splits: Splits, survey: Survey, chosen: Predictors) -> Rows:
        reader = Reader(roles, chosen.encoding.layout, splits, tuple(range(splits.cells)))
        whole = len(chosen.sample) == survey.cell_sizes.sum()
        stream = Stream(source, reader, chosen.sample if whole else None)
        sizes, memory = survey.cell_sizes, preparation.memory
        return Rows(stream, splits, chosen.encoding, survey.y_moments, sizes, chosen.sample, memory)

    splits, survey, chosen = attempt(None, NO_PREDICTORS)
    train = training_rows(splits, survey, chosen)
    if preparation.holds_out and (copies := _find_copies(train, census.pool)):
        splits, survey, chosen = attempt(copies, chosen.encoding.layout)
        train = training_rows(splits, survey, chosen)
    test = None
    if survey.test_rows:
        test = Stream(source, replace(train.stream.reader, cells=(TEST,)))
    removed = chosen.identifiers, chosen.constants, chosen.ticks, chosen.too_varied
    return Prepared(
        source, given_roles, preparation, train, test, survey.test_rows, census, *removed
    )


def _find_copies(train: Rows, pool: int) -> Copies | None:
    """Look for copies in the whole pool, since a random holdout must keep them together too."""
    stream = train.stream
    if train.n < pool:
        unsplit = replace(train.splits, by_key=None, by_time=None, by_fold=None)
        unsplit = replace(unsplit, by_row=replace(unsplit.by_row, held_out=0, cells=1))
        stream = Stream(stream.source, replace(stream.reader, splits=unsplit, cells=(0,)))

    def sketch(chunk: Chunk) -> CopySketch:
        return CopySketch.of(row_keys(chunk.numbers, chunk.codes), chunk.y, chunk.row, pool)

    sample = train.sample
    return stream.reduce(sketch, CopySketch.merge, "Looking for copied rows").verdict(
        pool, [*sample.numbers, *sample.codes, np.asarray(sample.y)]
    )


def _require_rows(source: Source, census: Census, rows: int, fewest: int) -> None:
    if rows >= fewest:
        return
    causes = [f"{count:,} dropped for {why}" for why, count in census.dropped.items()]
    if held_out := census.pool + census.marked_test - rows:
        causes.append(f"{held_out:,} held out")
    detail = f" ({', '.join(causes)})" if causes else ""
    raise InputError(
        f"{source.name} leaves {counted(rows, 'row')} to fit on{detail}, which is too few. "
        f"Give at least {fewest}."
    )
