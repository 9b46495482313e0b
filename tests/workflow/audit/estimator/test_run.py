"""`audit_estimator` scores the user's estimator on what it would be given without honestfit."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from sklearn.compose import make_column_transformer
from sklearn.ensemble import StackingRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

import honestfit as hf

RNG = np.random.default_rng(0)
X = RNG.normal(size=(40, 2))
Y = X @ [1.0, 2.0] + 0.3 * RNG.normal(size=40)
REVIEWS = [f"review {row} is {'good' if value > 0 else 'poor'}" for row, value in enumerate(Y)]


def audit(estimator, x, y, **options):
    return hf.audit_estimator(estimator, x, y, quick=True, order=1, **options)


def search():
    return GridSearchCV(Ridge(), {"alpha": [0.1]}, cv=GroupKFold(2))


def test_a_stack_is_a_regressor_although_it_cannot_predict_yet():
    stack = StackingRegressor([("ridge", Ridge())], cv=2)
    assert audit(stack, X, Y).model.predict(X) == approx(stack.fit(X, Y).predict(X))


def test_a_search_gets_the_groups_as_they_were_written():
    table = pd.DataFrame({"a": X[:, 0], "site": 20 - np.arange(40) // 3, "y": Y})
    alone = search().fit(table[["a"]], Y, groups=table["site"])
    found = audit(search(), table, "y", group="site")
    assert found.model.estimator.best_score_ == alone.best_score_


def test_copied_rows_are_the_groups_when_none_are_named():
    class Checked(GroupKFold):
        def split(self, x, y, groups):
            for train, test in super().split(x, y, groups):
                assert not set(y[train]) & set(y[test])
                yield train, test

    twice = search().set_params(cv=Checked(2))
    assert audit(twice, np.vstack([X, X]), np.tile(Y, 2)).recommended.r2 > 0.9


def test_a_group_splitter_without_groups_is_refused():
    with pytest.raises(hf.InputError, match="group="):
        audit(search(), X, Y)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_free_text_reaches_a_pipeline_that_does_not_name_it(frame):
    last = FunctionTransformer(lambda table: table[table.columns[-1]])
    table = frame({"noise": RNG.normal(size=40), "review": REVIEWS})
    found = audit(make_pipeline(last, CountVectorizer(), Ridge()), table, Y)
    assert found.recommended.r2 > 0.4 > found.candidate("prior").cv.r2


@pytest.mark.parametrize("container", [list, pd.Series])
def test_text_may_be_the_only_column(container):
    pipeline = make_pipeline(CountVectorizer(), Ridge())
    found = audit(pipeline, container(REVIEWS), Y)
    assert found.model.predict(REVIEWS) == approx(pipeline.fit(REVIEWS, Y).predict(REVIEWS))


def test_masked_cells_reach_the_pipeline_as_gaps():
    masked = np.ma.masked_equal(np.where(X > 1, -9, X), -9)
    pipeline, gaps = make_pipeline(SimpleImputer(), Ridge()), masked.filled(np.nan)
    expected = pipeline.fit(gaps, Y).predict(gaps)
    assert audit(pipeline, masked, Y).model.predict(masked) == approx(expected)


def test_hiding_an_id_never_shifts_columns_that_are_picked_by_position():
    table = pd.DataFrame({"id": np.arange(40), "a": X[:, 1], "b": X[:, 0]})
    pipeline = make_pipeline(make_column_transformer(("passthrough", [1])), LinearRegression())
    found = audit(pipeline, table, Y)
    assert found.model.predict(table) == approx(pipeline.fit(table, Y).predict(table))


def test_a_column_that_we_cannot_read_still_reaches_the_pipeline():
    table = pd.DataFrame({"a": X[:, 0], "tags": [["tag"] * int(value > 0) for value in X[:, 1]]})
    count = FunctionTransformer(lambda rows: rows.assign(tags=rows["tags"].map(len)))
    pipeline = make_pipeline(count, Ridge())
    assert audit(pipeline, table, Y).model.predict(table) == approx(
        pipeline.fit(table, Y).predict(table)
    )


@pytest.mark.parametrize(("no", "yes"), [(0, 1), (False, True), ("well", "ill"), (1, 2)])
def test_a_classifier_is_scored_on_its_probabilities(no, yes):
    is_yes = Y > 0
    labels, classifier = np.where(is_yes, yes, no), LogisticRegression(class_weight={yes: 2})
    found = audit(classifier, X, labels, positive=str(yes))
    expected = classifier.fit(X, labels).predict_proba(X)[:, list(classifier.classes_).index(yes)]
    assert found.model.predict(X) == approx(expected)
    brier_skill = 1 - np.mean((is_yes - expected) ** 2) / is_yes.var()
    assert found.candidate("LogisticRegression").train.r2 == approx(brier_skill)


def test_a_classifier_without_probabilities_gets_a_remedy():
    with pytest.raises(hf.InputError, match="CalibratedClassifierCV"):
        audit(LinearSVC(), X, (Y > 0).astype(int))


def test_a_linear_estimators_contributions_follow_its_slopes():
    table = pd.DataFrame(X, columns=["a", "b"])
    model = audit(LinearRegression(), table, Y).model
    parts = model.explain(table[:5])
    assert parts["prediction"].to_numpy() == approx(model.predict(table[:5]))
    assert np.diff(parts["b"]) == approx(model.estimator.coef_[1] * np.diff(X[:5, 1]))


def test_free_text_is_not_reported_as_hidden_from_the_pipeline():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=40), "text": [f"note {k}" for k in range(40)]})
    pipeline = make_pipeline(make_column_transformer((CountVectorizer(), "text")), Ridge())
    result = hf.audit_estimator(pipeline, X, rng.normal(size=40), quick=True, order=1)
    (note,) = (finding for finding in result.findings if finding.code == "id_column")
    assert "still given text" in note.message
