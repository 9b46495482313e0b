import numpy as np
import polars as pl
import pytest
from pytest import approx
from tables_of import mixed, rows_of

from honestfit.models.cross_fitting import CrossFitted, cross_fitted
from honestfit.models.inner_folds import inner_folds
from honestfit.models.linear.ridge import Ridge
from honestfit.models.trees.learner import Trees


def test_out_of_fold_predictions_see_neither_their_own_target_nor_the_outer_test_rows():
    table = mixed(60)
    rows = rows_of(table)
    fold = rows.folds[0]
    first = np.flatnonzero(rows.sample.in_cells(inner_folds(rows, fold)[0].test))[0]
    moved = rows.sample.in_cells(fold.test)
    moved[first] = True
    changed = rows_of(table.with_columns(y=pl.col("y") + pl.Series(100.0 * moved)))
    before, after = (cross_fitted(Ridge(1, 1.0), each, [fold])[0] for each in (rows, changed))
    assert after.out_of_fold[first] == approx(before.out_of_fold[first])
    assert np.nanmax(np.abs(after.out_of_fold - before.out_of_fold)) > 1
    assert np.isnan(before.out_of_fold[rows.sample.in_cells(fold.test)]).all()


def test_all_the_outer_folds_share_fifteen_inner_fits():
    rows = rows_of(mixed(100))
    inner = {fold: inner_folds(rows, fold) for fold in [*rows.folds, rows.everything]}
    assert len({each.train for own in inner.values() for each in own}) == 15
    for fold, own in inner.items():
        assert all({*each.train, *each.test} <= set(fold.train) for each in own)


@pytest.mark.parametrize("roles", [{}, {"time": "x1"}])
def test_a_fold_gets_the_same_fit_alone_as_beside_others(roles):
    table = mixed(150)
    rows, again = rows_of(table, **roles), rows_of(table, **roles)
    together, alone = (
        Trees().fit(rows, rows.folds[-4:])[-1],
        Trees().fit(again, again.folds[-1:])[0],
    )
    assert together.model.predict(rows.sample) == approx(alone.model.predict(rows.sample))


def test_a_member_far_behind_its_rival_is_given_up_but_finishes_on_its_own():
    table = mixed(400).with_columns(y=pl.col("x0") * 2 + pl.col("x1"))
    rows = rows_of(table)
    folds = [rows.everything]
    exact = {rows.everything: [CrossFitted(None, rows.sample.y + 1e-3)]}
    given_up = cross_fitted(Trees(), rows, folds, exact)[0].model.models[0]
    finished = cross_fitted(Trees(), rows, folds)[0].model.models[0]
    assert len(given_up.leaves) < len(finished.leaves)
