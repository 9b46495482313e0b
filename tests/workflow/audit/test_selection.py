import numpy as np
import polars as pl
import pytest
from pytest import approx
from tables_of import mixed

import honestfit as hf

TABLE = mixed(80)
QUICK = {"order": 2, "quick": True}


@pytest.mark.parametrize("typed", ["rung 1", "Plain regression", "y ~ ."])
def test_use_returns_and_headlines_what_it_names(typed):
    result = hf.audit(TABLE, "y", use=typed, **QUICK)
    assert result.model.predict(TABLE) == approx(result.rung(1).predict(TABLE))
    assert result.recommended.optimism == 0
    assert result.recommended.r2 == approx(result.candidate("rung 1").cv.r2, abs=0.02)
    assert "which you asked for" in " ".join(repr(result).split())


def test_use_refuses_what_is_not_a_candidate():
    with pytest.raises(hf.InputError, match=r"names no candidate.*ridge 2"):
        hf.audit(TABLE, "y", use="trees", **QUICK)


def test_a_formula_that_does_better_is_named_but_not_returned():
    formula = "y ~ x0 * x2 + c0"
    result = hf.audit(TABLE, "y", formula=formula, order=1, quick=True)
    assert result.recommended.name != formula
    assert result.candidate(formula).versus_recommended.outcome == "better"
    assert f"Your formula {formula} did better" in " ".join(repr(result).split())


def test_a_model_that_needs_its_rows_is_saved_only_when_asked(tmp_path):
    x = np.random.default_rng(0).normal(size=(20, 30))
    wide, path = {"use": "ridge 2", **QUICK}, tmp_path / "m"
    with pytest.raises(hf.InputError, match="--with-rows"):
        hf.audit(x, np.sin(x[:, 0]), save=path, **wide)
    with pytest.raises(hf.InputError, match="with_rows=True"):
        hf.audit(x, np.sin(x[:, 0]), **wide).model.save(path)
    assert not path.exists()
    result = hf.audit(x, np.sin(x[:, 0]), save=path, with_rows=True, **wide)
    assert hf.load(path).contains_rows
    assert (hf.load(path).predict(x) == result.model.predict(x)).all()


def test_predict_writes_a_submission(tmp_path):
    new, path = mixed(9, seed=1).drop("y").with_row_index("id"), tmp_path / "out.csv"
    result = hf.audit(TABLE, "y", predict=new, id="id", interval=0.8, output=path, **QUICK)
    written = pl.read_csv(path)
    assert written.columns == ["id", "y", "y_low", "y_high"]
    assert written["y"].to_numpy() == approx(result.model.predict(new))


@pytest.mark.parametrize(
    ("options", "message"), [({"predict": TABLE}, "-o OUT.csv"), ({"flags": True}, "--predict")]
)
def test_predict_and_its_options_need_each_other(options, message):
    with pytest.raises(hf.InputError, match=message):
        hf.audit(TABLE, "y", **options)
