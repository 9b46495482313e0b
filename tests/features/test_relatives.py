import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter
from scipy.spatial.distance import cdist

import honestfit as hf
from honestfit.features.anova import intraclass_correlation
from honestfit.features.relatives.measurements import nearest
from honestfit.options.commands import LadderOptions
from honestfit.workflow.opening import open_job


def subjects(rows=200, visits=5, jitter=0.1, changing=0, seed=0):
    rng, person = np.random.default_rng(seed), np.arange(rows) // visits
    x = rng.normal(size=(rows, 5))[person] + jitter * rng.normal(size=(rows, 5))
    y = x[:, 0] + rng.normal(size=rows)[person] + 0.3 * rng.normal(size=rows)
    return np.c_[x, rng.normal(size=(rows, changing))], y, person


def shuffled(*arrays):
    order = np.random.default_rng(1).permutation(len(arrays[0]))
    return [each[order] for each in arrays]


def series(rows):
    z = lfilter([0.3], [1, -0.95], np.random.default_rng(0).normal(size=(rows, 5)), axis=0)
    return z[:, :4], z[:, 0] + z[:, 4]


def curved(x):
    noise = np.random.default_rng(2).normal(size=len(x))
    return 2 * np.sin(3 * x[:, 0]) + x[:, 0] * x[:, -1] + 0.2 * noise


def opened(x, y, **options):
    return open_job(x, y, LadderOptions(**options))


def cells_of(job):
    return np.concatenate([chunk.cell for chunk in job.rows.stream.chunks()])


def share_kept_together(person, cell):
    order = np.argsort(person, kind="stable")
    return np.mean(np.diff(cell[order])[np.diff(person[order]) == 0] == 0)


@pytest.mark.parametrize(
    ("shape", "kind"),
    [
        ({}, "near-copies"),
        ({"rows": 2000}, "near-copies"),
        ({"visits": 2, "jitter": 0.001}, "near-copies"),
        ({"rows": 400, "visits": 25}, "near-copies"),
        ({"changing": 3}, "near-copies"),
        ({"jitter": 0, "changing": 3}, "visits"),
        ({"rows": 40_000, "visits": 40, "jitter": 0.02}, "near-copies"),
        ({"rows": 40_000, "visits": 40, "jitter": 0, "changing": 1}, "visits"),
    ],
)
def test_shuffled_subjects_are_held_out_together(shape, kind):
    x, y, person = shuffled(*subjects(**shape))
    job = opened(x, y)
    assert job.roles.relatives.kinship == kind
    assert share_kept_together(person, cells_of(job)) > 0.95


def test_rows_with_gaps_join_their_relatives():
    x, y, person = shuffled(*subjects(400, jitter=0.05))
    x[np.random.default_rng(0).random(x.shape) < 0.05] = np.nan
    assert share_kept_together(person, cells_of(opened(x, y))) > 0.95


def test_subjects_too_loose_to_cluster_are_found_as_runs():
    x, y, person = subjects(2000, jitter=0.4)
    job = opened(x, y)
    assert job.roles.relatives.kinship == "runs"
    assert share_kept_together(person, cells_of(job)) > 0.95


@pytest.mark.parametrize("rows", [300, 40_000])
def test_a_series_is_cut_into_long_blocks(rows):
    job = opened(*series(rows))
    assert job.roles.relatives.kinship == "runs"
    assert np.count_nonzero(np.diff(cells_of(job))) < rows / 25


def unrelated_tables():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 1)) + 0.4 * rng.normal(size=(600, 3))
    for key in (x[:, 0], x[:, 0].round(), x.sum(axis=1), curved(x)):
        order = np.argsort(key, kind="stable")
        yield x[order], curved(x)[order]
    for levels, factors, replicates in ((20, 2, 3), (4, 3, 5), (30, 1, 8)):
        axes = np.meshgrid(*[np.linspace(-2, 2, levels)] * factors)
        design = np.reshape(axes, (factors, -1)).T.repeat(replicates, axis=0)
        yield design, curved(design)
    yield (3 * x).round(), curved((3 * x).round() / 3)
    species = 5 * rng.normal(size=(4, 3))[np.arange(600) % 4] + x
    yield species, curved(species / 5)
    hour = np.arange(600) % 24
    yield np.c_[hour, np.sin(hour / 3.8), np.cos(hour / 3.8), x[:, 0]], hour % 5 + x[:, 1]
    clustered = subjects()[0]
    yield clustered, clustered[:, 0] + rng.normal(size=200)


@pytest.mark.parametrize(("x", "y"), list(unrelated_tables()))
def test_sorting_designs_and_curves_raise_no_alarm(x, y):
    job = opened(x, y)
    assert (job.roles.relatives, job.prepared.likely_group) == (None, None)


def test_a_random_holdout_keeps_relatives_together():
    x, y, person = subjects()
    trained = opened(x, y, test_size=0.3).rows.sample.row
    assert set(np.bincount(person[trained])) == {0, 5}


def test_the_headline_is_for_unrelated_rows_and_the_flag_gives_the_other():
    x, y, _ = subjects()
    found, other = (
        hf.audit(x, y, order=2, trees=False, independent=flag) for flag in (False, True)
    )
    new_x, new_y, _ = subjects(2000, visits=1, seed=1)
    best, truth = found.recommended, hf.score(truth=new_y, pred=found.model.predict(new_x)).r2
    assert best.r2_low < truth < best.r2_high < best.r2_if_independent
    assert best.r2_if_independent == pytest.approx(other.recommended.r2)
    assert (other.run.relatives, other.recommended.r2_if_independent) == (None, None)
    assert "--independent" in str(found)


def test_folds_that_divide_relatives_are_obeyed_with_a_warning():
    x, y, person = subjects(jitter=0.01)
    dividing, nesting = (
        hf.ladder(x, y, order=1, folds=each % 5) for each in (np.arange(200), person)
    )
    assert (dividing.run.relatives, nesting.run.relatives.sets) == (None, 40)
    assert any("divide" in finding.message for finding in dividing.findings)


def test_that_warning_outlasts_the_dropping_of_a_formulas_incomplete_rows():
    x, y, _ = subjects(jitter=0.01)
    x[0, 0] = np.nan
    found = hf.ladder(x, y, order=1, folds=np.arange(200) % 5, formula="y ~ x0")
    assert any("divide" in finding.message for finding in found.findings)


def test_estimators_tune_with_relatives_held_out():
    x, y, person = subjects(jitter=0.01)
    found, told = (hf.InteractionRidge(3).fit(x, y, groups=each) for each in (None, person))
    assert found.penalty_ == pytest.approx(told.penalty_)


@pytest.mark.parametrize("as_text", [False, True])
def test_a_group_with_no_telling_name_gets_its_own_r2(as_text):
    rng = np.random.default_rng(0)
    site, x = rng.integers(1, 41, 320), rng.normal(size=320)
    y = x + rng.normal(size=41)[site] + 0.5 * rng.normal(size=320)
    table = pl.DataFrame({"g": [f"s{k}" for k in site] if as_text else site, "x": x, "y": y})
    fixes = [finding.fix for finding in hf.ladder(table, "y", order=1).findings]
    assert "--group g" in fixes
    if as_text:
        options = {"order": 1, "trees": False, "test": table[:20]}
        found, told = (hf.audit(table, "y", group=g, **options) for g in (None, "g"))
        assert found.recommended.new_groups.r2 == pytest.approx(told.recommended.r2)
        assert "For a new g" in str(found)


def test_nearest_rows_are_those_of_a_full_sort():
    points, unit = np.random.default_rng(0).normal(size=(100, 3)), np.arange(100) // 4
    distances = np.where(unit[:, None] == unit, np.inf, cdist(points, points))
    expected = np.argsort(distances[:20], axis=1)[:, :3]
    assert (nearest(points, np.arange(20), 3, unit) == expected).all()


def test_the_intraclass_correlation_is_the_units_share_of_variance():
    rng, unit = np.random.default_rng(0), np.arange(8000) // 4
    noise = rng.normal(size=8000)
    assert intraclass_correlation(unit, noise) == 0
    shared = noise + rng.normal(size=2000)[unit]
    assert intraclass_correlation(unit, shared) == pytest.approx(0.5, abs=0.03)
