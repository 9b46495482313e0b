"""Test rows that come in a table of their own."""

from dataclasses import replace
from typing import Any

from honestfit.data.census import take_census
from honestfit.data.roles import Roles
from honestfit.data.splits.assigners import TEST
from honestfit.errors import InputError
from honestfit.features.prepare import Prepared
from honestfit.features.preprocessor import Preprocessor
from honestfit.features.rows import Reader, Stream
from honestfit.options.reading import ReadOptions
from honestfit.phrases import listed
from honestfit.tables.columns import Column
from honestfit.tables.names import matching
from honestfit.tables.needs import Needs
from honestfit.tables.opening import open_table, open_xy
from honestfit.tables.source import Source


def with_test_table(prepared: Prepared, test: Any, reading: ReadOptions) -> Prepared:
    """Attach the rows of `test`, read with the predictors and roles of the training table."""
    roles, trained = prepared.roles, prepared.rows.encoding.layout
    if isinstance(test, tuple):
        source = open_xy(test[0], {roles.target.name: test[1]}, reading, _needs(prepared))
    else:
        source = open_table(test, reading, _needs(prepared))
    layout = trained.as_named_in(source)
    if (target := _name_in(source, roles.target.name)) is None:
        raise _no_target(source, roles)
    required = {column.name for column in roles.complete}
    complete = tuple(
        Column(name, kind)
        for trained_name, name, kind in zip(trained.names, layout.names, layout.kinds, strict=True)
        if trained_name in required
    )
    weights, group = _name_in(source, roles.weights), _name_in(source, roles.group)
    test_roles = Roles(replace(roles.target, name=target), weights, group, complete=complete)
    census = take_census(source, test_roles)
    if not census.eligible:
        if set(census.dropped) <= {"no target"}:
            raise _no_target(source, roles)
        causes = listed([f"{n:,} with {why}" for why, n in census.dropped.items()])
        raise InputError(f"{source.name} has no row left to test on: {causes}. Fill them in.")
    return replace(
        prepared,
        test=Stream(source, Reader(test_roles, layout, None, (TEST,))),
        test_rows=census.eligible,
        census=replace(prepared.census, dropped=prepared.census.dropped + census.dropped),
    )


def _needs(prepared: Prepared) -> Needs:
    """Ask for the predictors, target, weights and groups, each read as it was in training."""
    roles, encoding, columns = prepared.roles, prepared.rows.encoding, prepared.source.columns
    kinds = encoding.layout.needs
    kinds.setdefault(roles.target.name, roles.target.kind)
    if roles.weights is not None:
        kinds.setdefault(roles.weights, "number")
    if roles.group is not None:
        kinds.setdefault(roles.group, "category")
    learned = {column.name: column.choices for column in columns if column.name in kinds}
    learned |= Preprocessor.of(columns, (), encoding).learned
    return Needs(kinds, only_kinds=True, learned=learned)


def _name_in(source: Source, name: str | None) -> str | None:
    """Return how the test table spells a training column's name, or None if it has none such."""
    found = [] if name is None else matching([column.name for column in source.columns], name)
    return found[0] if len(found) == 1 else None


def _no_target(source: Source, roles: Roles) -> InputError:
    return InputError(
        f"{source.name} has no {roles.target.name!r} to score against. To predict its rows, "
        "save a model with `honestfit audit --save MODEL` and run `honestfit predict MODEL FILE`."
    )
