"""From a table and its roles to training rows and test rows."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from honestfit.design.chunk import Chunk
from honestfit.design.encoding import Layout
from honestfit.design.predictors import Predictors, check_magnitudes, choose_predictors
from honestfit.design.rows import Reader, Rows, Stream
from honestfit.design.survey import NO_PREDICTORS, Survey, Surveyor, sample_rows
from honestfit.errors import InputError
from honestfit.frozen import frozen
from honestfit.phrases import counted
from honestfit.splits.census import Census, take_census, thinned
from honestfit.splits.copies import CopySketch
from honestfit.splits.deals import TEST
from honestfit.splits.keys import row_keys
from honestfit.splits.roles import Roles
from honestfit.splits.splits import FOLDS, Copies, Splits
from honestfit.tables.columns import Column
from honestfit.tables.options import DEFAULT_MEMORY
from honestfit.tables.source import Source


@frozen
class Recipe:
    keep: Collection[str] = ()  # never removed as an identifier or a constant
    standardize: bool = True
    test_share: float = 0.0
    rows: int | None = None
    seed: int = 0
    folds: int = FOLDS
    fewest_rows: int = 3
    memory: int = DEFAULT_MEMORY
    holds_out: bool = True  # if no row ever is, copies of a row need not be found


@frozen
class Prepared:
    train: Rows
    test: Stream | None
    test_rows: int
    census: Census
    identifiers: tuple[str, ...]
    constants: tuple[str, ...]
    ticks: frozenset[str]


def prepare(source: Source, roles: Roles, columns: Sequence[Column], recipe: Recipe) -> Prepared:
    """`columns` are the candidates for predictors."""
    census = take_census(source, roles)
    _require_rows(source, census, census.pool, recipe.fewest_rows)
    if recipe.rows is not None:
        roles = thinned(roles, census, recipe.rows, recipe.seed)
        census = take_census(source, roles)

    def attempt(copies: Copies | None, keyed: Layout) -> tuple[Splits, Survey, Predictors]:
        splits = Splits.plan(roles, census, recipe.test_share, recipe.seed, copies, recipe.folds)
        share = sample_rows(len(columns)) / max(1, splits.by_row.rows - splits.by_row.held_out)
        surveyor = Surveyor(Reader(roles, keyed, splits, ()), columns, splits.cells, share)
        survey = source.reduce(surveyor.names, surveyor.survey, Survey.merge, "Reading columns")
        _require_rows(source, census, int(survey.cell_sizes.sum()), recipe.fewest_rows)
        check_magnitudes(survey.target, [roles.target])
        return splits, survey, choose_predictors(survey, columns, recipe.keep, recipe.standardize)

    def training_rows(splits: Splits, survey: Survey, chosen: Predictors) -> Rows:
        reader = Reader(roles, chosen.encoding.layout, splits, tuple(range(splits.cells)))
        whole = len(chosen.sample) == survey.cell_sizes.sum()
        stream = Stream(source, reader, chosen.sample if whole else None)
        sizes, memory = survey.cell_sizes, recipe.memory
        return Rows(stream, splits, chosen.encoding, survey.target, sizes, chosen.sample, memory)

    splits, survey, chosen = attempt(None, NO_PREDICTORS)
    train = training_rows(splits, survey, chosen)
    if recipe.holds_out and (copies := _find_copies(train, census.pool)):
        splits, survey, chosen = attempt(copies, chosen.encoding.layout)
        train = training_rows(splits, survey, chosen)
    test = None
    if survey.test_rows:
        test = Stream(source, replace(train.stream.reader, cells=(TEST,)))
    removed = chosen.identifiers, chosen.constants, chosen.ticks
    return Prepared(train, test, survey.test_rows, census, *removed)


def _find_copies(train: Rows, pool: int) -> Copies | None:
    """Looks at the whole pool, since a random holdout must keep copies together too."""
    stream = train.stream
    if train.n < pool:
        unsplit = replace(train.splits, by_key=None, by_time=None)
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
