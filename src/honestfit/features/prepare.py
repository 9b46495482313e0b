"""From a table and its roles to training rows and test rows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from honestfit.data.census import Census, take_census, thinned
from honestfit.data.chunk import Chunk
from honestfit.data.keys import row_keys
from honestfit.data.roles import Roles
from honestfit.data.splits.assigners import TEST
from honestfit.data.splits.copies import Copies, CopySketch
from honestfit.data.splits.folds import FOLDS, Splits
from honestfit.data.splits.relatives import Relatives
from honestfit.errors import InputError
from honestfit.features.calendar import supported_parts
from honestfit.features.code_cache import CodeCache
from honestfit.features.layout import Layout
from honestfit.features.relatives.named import NamedGroup, likely_group
from honestfit.features.relatives.search import find_relatives, keeps_together
from honestfit.features.rows import Reader, Rows, Stream
from honestfit.features.selection import Predictors, check_magnitudes, choose_predictors
from honestfit.features.survey import Survey, Surveyor, most_labels, sample_rows
from honestfit.options.reading import DEFAULT_MEMORY
from honestfit.phrases import counted
from honestfit.tables.columns import Column
from honestfit.tables.source import Source

_NO_PREDICTORS = Layout((), (), ())


@dataclass(frozen=True, eq=False)
class Preparation:
    """The settings by which `prepare` splits the rows and encodes the predictors."""

    keep: Collection[str] = ()  # never removed as an identifier or a constant
    standardize: bool = True
    test_share: float = 0.0
    rows: int | None = None  # use only this many, drawn at random
    seed: int = 0
    folds: int = FOLDS
    fewest_rows: int = 3
    memory: int = DEFAULT_MEMORY
    holds_out: bool = True  # False if no row is ever held out, so that copies need not be found
    independent: bool = False  # the user's word that rows have neither copies nor relatives
    finds_relatives: bool = True  # false once they have been looked for, and any are in the roles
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
    identifiers: tuple[str, ...]  # this and the next three are as in `Predictors`
    constants: tuple[str, ...]
    ticks: frozenset[str]
    too_varied: tuple[str, ...]
    relatives_across_folds: Relatives | None  # found, but divided by the user's own folds

    @cached_property
    def likely_group(self) -> NamedGroup | None:
        """The predictor that seems to name subjects or sites, unless the user has settled that."""
        if self.roles.group is not None or self.preparation.independent:
            return None
        return likely_group(self.rows.sample, self.rows.encoding.layout)


def prepare(
    source: Source, roles: Roles, columns: Sequence[Column], preparation: Preparation
) -> Prepared:
    """Count the rows, split them, and learn the encoding of `columns` from the training rows.

    If rows turn out to be copied or related, the table is split again so that they stay together.
    """
    given_roles, census = roles, take_census(source, roles)
    _require_rows(source, census, census.eligible, preparation.fewest_rows)
    if preparation.rows is not None:
        roles = thinned(roles, census, preparation.rows, preparation.seed)
        census = take_census(source, roles)
    splitter = _Splitter(source, *_with_calendar(source, columns, census, preparation), preparation)
    split = splitter.split(roles, census)
    copies = relatives = across_folds = None
    if preparation.holds_out and not preparation.independent:
        copies = _find_copies(split.train, census.eligible)
        if preparation.finds_relatives and not (roles.group or roles.time):
            relatives, across_folds = _find_relatives(split.train, census.eligible)
    if relatives:
        given_roles, roles = (replace(each, relatives=relatives) for each in (given_roles, roles))
        census = take_census(source, roles)
    if copies or relatives:
        split = splitter.split(roles, census, copies, split.train.encoding.layout)
    test = Stream(source, replace(split.train.stream.reader, cells=(TEST,)))
    return Prepared(
        source=source,
        roles=given_roles,
        preparation=replace(preparation, finds_relatives=False),
        rows=split.train,
        test=test if split.test_rows else None,
        test_rows=split.test_rows,
        census=census,
        identifiers=split.predictors.identifiers,
        constants=split.predictors.constants,
        ticks=split.predictors.ticks,
        too_varied=split.predictors.too_varied,
        relatives_across_folds=across_folds,
    )


def _with_calendar(
    source: Source, columns: Sequence[Column], census: Census, preparation: Preparation
) -> tuple[Sequence[Column], str | None]:
    """Add the dates that order the rows, if they have calendar parts and are no predictor yet.

    Returns the columns in the table's order, and the name of any that was added.
    """
    given, name = {column.name: column for column in columns}, preparation.calendar
    if name is None or name in given or not supported_parts(census.times, with_year=True):
        return columns, None
    wanted = {*given, name}
    return [given.get(c.name, c) for c in source.columns if c.name in wanted], name


@dataclass(frozen=True, eq=False)
class _Split:
    """One split of a table: its training rows, and the predictors that were chosen from them."""

    train: Rows
    test_rows: int
    predictors: Predictors


@dataclass(frozen=True, eq=False)
class _Splitter:
    """What stays the same if a table has to be split a second time."""

    source: Source
    columns: Sequence[Column]
    calendar: str | None
    preparation: Preparation

    def split(
        self,
        roles: Roles,
        census: Census,
        copies: Copies | None = None,
        keyed: Layout = _NO_PREDICTORS,
    ) -> _Split:
        """Split the rows, and survey those that train.

        Copies are recognised by the predictors in `keyed`, which an earlier split chose.
        """
        source, columns, settings = self.source, self.columns, self.preparation
        splits = Splits.plan(
            roles, census, settings.test_share, settings.seed, copies, settings.folds
        )
        share = sample_rows(len(columns)) / max(1, splits.by_row.rows - splits.by_row.held_out)
        placer = Reader(roles, keyed, splits, ())
        surveyor = Surveyor(placer, columns, splits.cells, share, most_labels(settings.memory))
        survey = source.reduce(surveyor.names, surveyor.survey, Survey.merge, "Reading columns")
        sizes = survey.cell_sizes
        _require_rows(source, census, int(sizes.sum()), settings.fewest_rows)
        check_magnitudes(survey.y_moments, [roles.target.name])
        chosen = choose_predictors(
            survey, columns, settings.keep, settings.standardize, self.calendar
        )
        encoding, sample = chosen.encoding, chosen.sample
        cache = CodeCache(settings.memory // 8)
        reader = Reader(roles, encoding.layout, splits, tuple(range(splits.cells)), cache=cache)
        stream = Stream(source, reader, sample if len(sample) == sizes.sum() else None)
        train = Rows(stream, splits, encoding, survey.y_moments, sizes, sample, settings.memory)
        return _Split(train, survey.test_rows, chosen)


def _before_holdout(train: Rows, eligible: int) -> Stream:
    """Return the training rows with any random holdout, which must keep relatives together too."""
    stream = train.stream
    if train.n < eligible:
        unsplit = replace(train.splits, by_key=None, by_time=None, by_fold=None)
        unsplit = replace(unsplit, by_row=replace(unsplit.by_row, held_out=0, cells=1))
        stream = Stream(stream.source, replace(stream.reader, splits=unsplit, cells=(0,)))
    return stream


def _find_relatives(train: Rows, eligible: int) -> tuple[Relatives | None, Relatives | None]:
    """Search for relatives, and return a pair of which at most one is not None.

    The first holds relatives that can be held out together. The second holds relatives that cannot,
    because the user's own folds divide them.
    """
    layout, rows, by_fold = train.encoding.layout, train.sample, train.splits.by_fold
    if by_fold is None and train.n < eligible <= sample_rows(len(layout.names)):
        rows = Chunk.join(list(_before_holdout(train, eligible).chunks()))
    if (found := find_relatives(train.stream.source, layout, rows, len(rows) == eligible)) is None:
        return None, None
    relatives, unit = found
    if by_fold is None or keeps_together(rows.cell // by_fold.parts, unit):
        return relatives, None
    return None, relatives


def _find_copies(train: Rows, eligible: int) -> Copies | None:
    """Return the copied rows among all those that are eligible, if chance cannot explain them."""
    stream = _before_holdout(train, eligible)

    def sketch(chunk: Chunk) -> CopySketch:
        return CopySketch.of(row_keys(chunk.numbers, chunk.codes), chunk.y, chunk.row, eligible)

    sample = train.sample
    whole = stream.reduce(sketch, CopySketch.merge, "Looking for copied rows")
    return whole.copies(eligible, [*sample.numbers, *sample.codes, sample.y])


def _require_rows(source: Source, census: Census, rows: int, fewest: int) -> None:
    """Refuse a table with too few rows to train on, and say where the others went."""
    if rows >= fewest:
        return
    causes = [f"{count:,} dropped for {why}" for why, count in census.dropped.items()]
    if held_out := census.eligible + census.marked_test - rows:
        causes.append(f"{held_out:,} held out")
    detail = f" ({', '.join(causes)})" if causes else ""
    raise InputError(
        f"{source.name} leaves {counted(rows, 'row')} to fit on{detail}, which is too few. "
        f"Give at least {fewest}."
    )
