"""The two forms of the prior, compared where they meet, and the prior without its rows."""

import zipfile

import numpy as np
import polars as pl
import pytest
from pytest import approx
from tables_of import mixed, rows_of

import honestfit as hf
from honestfit.data.chunk import Inputs
from honestfit.data.splits.folds import Fold
from honestfit.models.prior.columns.learner import ColumnPrior
from honestfit.models.prior.kernel.learner import KernelPrior

ROWS = 1500


def both_forms(x, y, new, repeats=1):
    index = np.repeat(np.arange(len(y)), repeats)
    rows = rows_of(pl.DataFrame(x.T[index]).with_columns(y=y[index]))
    inputs = Inputs(np.array(new, dtype=float), np.empty((0, len(new[0])), dtype=np.int64))
    forms = KernelPrior(2), ColumnPrior(2)
    return [form.fit(rows, [rows.everything])[0].model.predict(inputs) for form in forms]


def test_both_forms_count_copies_by_their_summed_weight():
    rng = np.random.default_rng(0)
    x, high = rng.normal(size=(2, ROWS // 2)), np.arange(ROWS // 2) % 2
    y = x[0] + high + 0.3 * rng.normal(size=ROWS // 2)
    for predicted in both_forms(x, y, [[0], [0]], repeats=1 + 3 * high):
        assert predicted == approx([0.8], abs=0.1)


def test_both_forms_ignore_gross_errors_and_keep_a_long_tail():
    rng = np.random.default_rng(1)
    x = rng.normal(size=(2, ROWS))
    y = x[0] + rng.lognormal(size=ROWS)
    y[:3] = 1e6, -1e4, 1e5
    for predicted in both_forms(x, y, x):
        assert np.mean(predicted - x[0]) == approx(np.exp(0.5), abs=0.15)


def test_both_forms_stop_the_same_lines():
    rng = np.random.default_rng(2)
    light, heavy, first = rng.uniform(size=ROWS), rng.lognormal(size=ROWS), rng.uniform(size=ROWS)
    x = np.array([light, heavy, first, first + 0.02 * rng.normal(size=ROWS)])
    y = 8 * light + 0.3 * heavy + 4 * (x[2] + x[3]) + 2 * rng.normal(size=ROWS)
    new = np.full((4, 7), 0.5)
    new[0, 1:3], new[1, 3:5], new[3, 5:] = (10, 20), (500, 1000), (10, 20)
    for predicted in both_forms(x, y, new):
        assert predicted[2] - predicted[1] == approx(80, rel=0.15)
        assert predicted[[3, 5]] == approx(predicted[[4, 6]])


def test_the_estimator_and_the_audit_weigh_copies_alike():
    table = mixed(80)
    table = pl.concat([table, *[table[:20]] * 4])
    audited = hf.audit(table, "y", trees=False, order=2, use="prior").model.predict(table)
    estimated = hf.InteractionPrior(order=2).fit(table.drop("y"), table["y"]).predict(table)
    assert estimated == approx(audited, abs=0.02 * table["y"].std())


@pytest.mark.parametrize("levels", [(3,), (40, 2)])
def test_the_prior_without_its_rows_predicts_as_with_them(levels):
    rows = rows_of(mixed(300, levels=levels, gaps=0.05))
    cells = rows.everything.train
    exact, kept = (f.model for f in KernelPrior().fit(rows, [Fold(cells, (0,)), Fold(cells)]))
    new = rows_of(mixed(300, seed=1, levels=levels, gaps=0.05)).sample
    assert (exact.contains_rows, kept.contains_rows) == (True, False)
    assert np.std(exact.predict(new) - kept.predict(new)) < 0.02 * rows.y_sd


@pytest.mark.parametrize("rows", [100, 1700])
def test_a_saved_prior_holds_no_value_of_a_row_but_the_ends_of_its_range(rows, tmp_path):
    table = mixed(rows, levels=())
    hf.audit(table, "y", trees=False, order=2, use="prior", save=tmp_path / "m")
    with zipfile.ZipFile(tmp_path / "m") as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    for column in table:
        assert not any(value.tobytes() in content for value in np.sort(column.to_numpy())[1:-1])


def test_measurement_noise_within_subjects_does_not_flatten_the_fit():
    rng, subject = np.random.default_rng(0), np.arange(300) // 3
    x, new = rng.normal(size=(100, 3)), rng.normal(size=(500, 3))
    y = (x.sum(axis=1) + rng.normal(size=100))[subject]
    measured = x[subject] + 0.02 * rng.normal(size=(300, 3))
    model = hf.InteractionPrior().fit(measured, y, groups=subject)
    assert model.score(new, new.sum(axis=1)) > 0.9
