"""One short pass through every feature that leans on a library.

CI runs this file, with the tests of reading, on the oldest versions that pyproject.toml allows.
"""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from pytest import approx
from sklearn.ensemble import VotingRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tables_of import mixed

import honestfit as hf
from honestfit.cli import main

EXAMPLES = Path(__file__).parents[1] / "examples"


def test_a_file_is_audited_drawn_saved_and_used(tmp_path, capsys):
    model, report, out = (tmp_path / name for name in ("m.model", "r.html", "out.csv"))
    audit = ["audit", EXAMPLES / "rents.csv", "--target", "rent", "--order", 2, "--rows", 120]
    assert main([*map(str, [*audit, "--save", model, "--report", report])]) == 0
    assert "Expect R²" in capsys.readouterr().out
    assert "<svg" in report.read_text("utf-8")
    assert main([*map(str, ["predict", model, EXAMPLES / "new_flats.csv", "-o", out])]) == 0
    truth = pl.read_csv(EXAMPLES / "new_flats.csv")["rent"]
    assert hf.score(truth=truth, pred=pl.read_csv(out)["rent"]).r2 > 0.6


def test_a_formula_equals_its_rung():
    found = hf.ladder(mixed(80), "y", order=2, formula="y ~ .^2")
    assert found.formulas[0].loo.r2 == approx(found.rung(2).loo.r2)


@pytest.mark.parametrize("name", ["Ridge", "Lasso", "Prior", "Blend"])
def test_an_estimator_learns_from_many_rows(name):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2500, 3))
    y = x[:, 0] + x[:, 1] * x[:, 2] + 0.1 * rng.normal(size=2500)
    model = getattr(hf, f"Interaction{name}")().fit(x[:2000], y[:2000])
    assert model.score(x[2000:], y[2000:]) > 0.95


def test_the_users_ensemble_gets_weights_and_groups():
    x = np.random.default_rng(0).normal(size=(40, 2))
    search = GridSearchCV(Ridge(), {"alpha": [0.1]}, cv=GroupKFold(2))
    vote = VotingRegressor([("scaled", make_pipeline(StandardScaler(), search))])
    rows = {"weights": 1 + np.arange(40) % 2, "group": np.arange(40) // 4}
    assert hf.audit_estimator(vote, x, x[:, 0], quick=True, order=1, **rows).recommended.r2 > 0.99
