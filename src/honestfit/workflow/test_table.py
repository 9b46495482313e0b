"""Test rows that come in a table of their own."""

from dataclasses import replace
from itertools import compress
from typing import Any, cast

from honestfit.data.census import take_census
from honestfit.data.roles import Roles
from honestfit.data.splits.assigners import TEST
from honestfit.errors import InputError
from honestfit.features.prepare import Prepared
from honestfit.features.preprocessor import Preprocessor
from honestfit.features.rows import Reader, Stream
from honestfit.options.reading import ReadOptions
from honestfit.phrases import listed
from honestfit.tables.columns import Column, Kind
from honestfit.tables.needs import Needs
from honestfit.tables.opening import open_table, open_xy


def with_test_table(prepared: Prepared, test: Any, reading: ReadOptions) -> Prepared:
    """Attach the rows of `test`, read with the predictors and roles of the training table."""
    roles = prepared.roles
    layout = prepared.rows.encoding.layout
    kinds = layout.needs
    for name, kind in (
        (roles.target.name, roles.target.kind),
        (roles.weights, "number"),
        (roles.group, "category"),
    ):
        if name is not None:
            kinds.setdefault(name, cast(Kind, kind))
    columns = prepared.source.columns
    learned = {column.name: column.choices for column in columns if column.name in kinds}
    learned |= Preprocessor.of(columns, (), prepared.rows.encoding).learned
    needs = Needs(kinds, only_kinds=True, learned=learned)
    if isinstance(test, tuple):
        source = open_xy(test[0], {roles.target.name: test[1]}, reading, needs)
    else:
        source = open_table(test, reading, needs)

    def spelled(name: str | None) -> str | None:
        try:
            return None if name is None else source.find(name, "--test").name
        except InputError:
            return None

    required = {column.name for column in roles.complete}
    is_required = [name in required for name in layout.names]
    layout, target = layout.as_named_in(source), spelled(roles.target.name)
    complete = tuple(compress(map(Column, layout.names, layout.kinds), is_required))
    if target is not None:
        own = Roles(
            replace(roles.target, name=target),
            spelled(roles.weights),
            spelled(roles.group),
            complete=complete,
        )
        census = take_census(source, own)
        if not census.pool and set(census.dropped) - {"no target"}:
            causes = listed([f"{n:,} with {why}" for why, n in census.dropped.items()])
            raise InputError(f"{source.name} has no row left to test on: {causes}. Fill them in.")
    if target is None or not census.pool:
        raise InputError(
            f"{source.name} has no {roles.target.name!r} to score against. To predict its rows, "
            "save a model with `honestfit audit --save MODEL` and run "
            "`honestfit predict MODEL FILE`."
        )
    dropped = prepared.census.dropped + census.dropped
    return replace(
        prepared,
        test=Stream(source, Reader(own, layout, None, (TEST,))),
        test_rows=census.pool,
        census=replace(prepared.census, dropped=dropped),
    )
