import numpy as np
import polars as pl
import pytest
from pytest import approx
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator
from slow_fits import design_matrix, ridge
from tables_of import mixed

import honestfit as hf

ESTIMATORS = [hf.InteractionRidge, hf.InteractionLasso, hf.InteractionPrior, hf.InteractionBlend]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_scikit_learn_checks(estimator):
    results = check_estimator(estimator(), on_fail=None)
    assert len(results) > 40
    assert not {
        each["check_name"]: each["exception"] for each in results if each["status"] == "failed"
    }


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_frames_with_text_and_gaps_in_a_grid_search(estimator):
    table = mixed(150, gaps=0.02).to_pandas()
    x, y, step = table.drop(columns="y"), table["y"], estimator.__name__.lower()
    search = GridSearchCV(
        make_pipeline(FunctionTransformer(), estimator()), {f"{step}__order": [1, 2]}, cv=3
    )
    search.fit(x, y, **{f"{step}__sample_weight": 1 + np.arange(150) % 2})
    assert search.best_params_ == {f"{step}__order": 2}
    model = search.best_estimator_[-1]
    assert model.predict(x[x.columns[::-1]]) == approx(model.predict(x))
    assert model.predict(x.to_numpy()) == approx(model.predict(x))


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_row_order_changes_nothing(estimator):
    table = mixed(80)
    first, second = (
        estimator().fit(each.drop("y"), each["y"]) for each in (table, table.reverse())
    )
    assert first.predict(table) == approx(second.predict(table))


@pytest.mark.parametrize("order", [2, 4])
def test_ridge_matches_scikit_learn(order):
    table = mixed(60, numbers=6)
    x, y = design_matrix(table, order), table["y"].to_numpy()
    model = hf.InteractionRidge(order=order).fit(table.drop("y"), y)
    assert model.predict(table) == approx(Ridge(model.penalty_).fit(x, y).predict(x))
    assert model.penalty_ == approx(RidgeCV(np.geomspace(1e-3, 1e4, 800)).fit(x, y).alpha_, rel=0.1)


@pytest.mark.parametrize("estimator", ESTIMATORS[:2])
def test_named_coefficients_reproduce_predictions(estimator):
    table = mixed(120, gaps=0.05)
    model = estimator().fit(table.drop("y"), table["y"])
    row = {"x0": 2.0, "x1": 1.0, "x2": -3.0, "c0": "level2"}
    values = {"(Intercept)": 1, "c0level2": 1, **row}
    terms = (
        v * np.prod([values.get(f, 0) for f in k.split(":")]) for k, v in model.named_coef_.items()
    )
    assert sum(terms) == approx(model.model_.predict([row])[0])


@pytest.mark.parametrize("penalty", [1e-12, 0.3, 1e4])
@pytest.mark.parametrize("order", [1, 2, 4])
@pytest.mark.parametrize("weighted", [False, True])
def test_ridge_at_a_given_penalty_equals_the_decomposition(order, penalty, weighted):
    table = mixed(50, numbers=5).with_columns(twin=2 * pl.nth(0))
    table = pl.concat([table, table.head(5)])
    w = np.random.default_rng(0).uniform(0.5, 3, table.height) if weighted else None
    x, y = design_matrix(table, order, weights=w), table["y"].to_numpy()
    model = hf.InteractionRidge(order, penalty).fit(table.drop("y"), y, sample_weight=w)
    assert model.predict(table) == approx(ridge(x, y, penalty, w)(x), abs=1e-7)
    assert model.penalty_ == penalty


def test_predict_checks_its_reading_options():
    model = hf.InteractionRidge().fit(mixed(30).drop("y"), mixed(30)["y"]).model_
    assert len(model.predict(mixed(30), memory="100MB")) == 30
    with pytest.raises(hf.InputError, match="Did you mean decimal"):
        model.predict(mixed(30), decimals=",")


def test_one_stray_row_does_not_turn_the_whole_target_into_noise():
    x = np.arange(11.0)[:, None]
    y = x[:, 0] / 3 + 4 * (x[:, 0] == 9)
    prior = hf.InteractionPrior().fit(x, y)
    assert prior.noise_variance_ == approx(1 - prior.score(x, y), abs=0.1)
