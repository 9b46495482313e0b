import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from sklearn.compose import make_column_transformer
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures

import honestfit as hf

FAST = {"order": 1, "quick": True}


def table():
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, 150))
    kind = rng.choice(["p", "q"], 150)
    X = pd.DataFrame({"w": 1.0, "a": a, "kind": kind, "b": b}, index=rng.permutation(150) // 2)
    return X, 2 * a + 3 * b * (kind == "q") + noise / 4


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.from_pandas])
def test_a_pipeline_gets_importance_curves_and_contributions(frame):
    X, y = table()
    encode = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
    pipeline = make_pipeline(encode, PolynomialFeatures(), LinearRegression())
    result = hf.audit_estimator(pipeline, frame(X), y, weights="w", **FAST)
    assert set(result.pairs[0].columns) == {"b", "kind"}
    for b, kind, prediction, _, _ in result.curve("b", by="kind").gather_every(7).iter_rows():
        assert prediction == approx(result.model.predict(frame(X.assign(b=b, kind=kind))).mean())
    found = result.model.explain(frame(X[:20]))
    assert found.columns == ["base", "a", "kind", "b", "prediction"]
    assert found[:, :-1].sum_horizontal().to_numpy() == approx(result.model.predict(frame(X[:20])))
    assert found["a"].to_numpy() == approx(2 * (X.a[:20] - X.a.mean()).to_numpy(), abs=0.3)
    assert result.model.explain(X.iloc[0].to_dict()).row(0) == approx(found.row(0))


def test_an_array_is_explained_and_inspected():
    X, y = table()
    whole, X = X[["w", "a", "b"]].to_numpy(), X[["a", "b"]].to_numpy()
    model = hf.audit_estimator(LinearRegression(), whole, y, drop="x0", **FAST).model
    assert model.explain(whole[:1]).columns == ["base", "x1", "x2", "prediction"]
    exact = (X[:5] - X.mean(axis=0)) * model.estimator.coef_
    assert model.explain(X[:5])[:, 1:-1].to_numpy() == approx(exact, abs=0.05)
    assert permutation_importance(model, X, y, n_repeats=1).importances_mean.min() > 0.1


class OnlyRealRows(LinearRegression):
    def predict(self, X):
        if not np.allclose(X[:, 0], -X[:, 1]):
            raise ValueError("the columns must cancel")
        return super().predict(X)


def test_an_estimator_that_refuses_altered_rows_is_still_audited():
    X, y = table()
    result = hf.audit_estimator(OnlyRealRows(), np.column_stack([X.a, -X.a]), y, **FAST)
    assert result.recommended.r2 > 0.2
    assert (result.importance, result.to_dict()["curves"]) == ((), [])
    assert "the columns must cancel" in " ".join(result.run.left_out)


def test_one_row_may_be_a_series_and_other_shapes_are_refused():
    X, y = table()
    model = hf.audit_estimator(LinearRegression(), X[["a", "b"]], y, **FAST).model
    assert model.predict(X.iloc[3]) == approx(model.predict(X[3:4]))
    assert model.explain(X.iloc[3]).equals(model.explain(X[3:4]))
    with pytest.raises(hf.InputError, match="the columns a and b"):
        model.explain(X[["a"]])
    with pytest.raises(hf.InputError, match="in memory"):
        model.predict("new.csv")
