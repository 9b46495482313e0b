import itertools
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from sklearn.inspection import partial_dependence, permutation_importance

import honestfit as hf
from honestfit.data.chunk import Inputs
from honestfit.features.layout import Layout
from honestfit.models.shapley import explain_inputs


def table(rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 4)), columns=["a", "b", "c", "idle"])
    return X, (2 * np.tanh(X.a) + X.b * X.c + rng.normal(size=rows) / 5).to_numpy()


@pytest.fixture(scope="module")
def model():
    return hf.audit(*table(400, 0), order=2, quick=True).model


def test_contributions_recover_each_part_and_sum_to_the_prediction(model):
    X, _ = table(100, 1)
    found = model.explain(X)
    assert found.columns == ["base", "a", "b", "c", "idle", "prediction"]
    truth = {"a": 2 * np.tanh(X.a), "b": X.b * X.c / 2, "c": X.b * X.c / 2, "idle": 0}
    for name, values in truth.items():
        assert np.sqrt(np.mean((found[name].to_numpy() - values) ** 2)) < 0.12
    assert found.drop("prediction").sum_horizontal().to_numpy() == approx(model.predict(X))
    assert model.explain(X[7:8]).row(0) == approx(found.row(7))


def test_paths_give_the_exact_shapley_values_of_products_of_two():
    rng = np.random.default_rng(0)
    rows, background = rng.normal(size=(4, 3)), rng.normal(size=(4, 5))

    def predict(x):
        return np.exp(x[0]) * x[1] + np.sin(x[1] * x[2]) + x[3] ** 2

    exact = np.zeros((4, 3))
    for order, row in itertools.product(itertools.permutations(range(4)), range(3)):
        mixed = background.copy()
        for j in order:
            before = predict(mixed).mean()
            mixed[j] = rows[j, row]
            exact[j, row] += (predict(mixed).mean() - before) / 24
    layout = Layout(tuple("abcd"), ("number",) * 4, ())
    sides = [Inputs(x, np.empty((0, x.shape[1]), int)) for x in (background, rows)]
    assert explain_inputs(lambda x: predict(x.numbers), layout, *sides)[1:-1] == approx(exact)


def test_the_background_resembles_the_table_but_holds_none_of_its_values():
    rng = np.random.default_rng(0)
    a, noise, skewed = rng.normal(size=(3, 300))
    X = pl.DataFrame({"a": a, "b": a + noise / 2, "base": np.exp(skewed), "kind": a > 1})
    X = X.with_columns(pl.col("kind").cast(str))
    X[np.arange(75), "base"] = None
    estimator = hf.InteractionRidge().fit(X, a)
    assert estimator.explain(X[:2]).columns[:4] == ["base", "a", "b", "base [2]"]
    numbers = estimator.model_.background.numbers
    assert not np.isin(numbers[:3], X[:, :3].to_numpy()).any()
    assert np.nanmean(numbers[:3], axis=1) == approx(X[:, :3].mean().row(0))
    assert np.isnan(numbers[2]).mean() == 0.25
    assert np.corrcoef(numbers[:2])[0, 1] == approx(np.corrcoef(a, X["b"])[0, 1], abs=0.03)


def test_a_saved_model_explains_alike_on_the_command_line(model, tmp_path):
    X, _ = table(5, 2)
    model.save(tmp_path / "m.model")
    X.to_csv(tmp_path / "new.csv", index=False)
    code = (
        "import sys; from honestfit.cli import main\n"
        "main(['predict', 'm.model', 'new.csv', '--explain', '-o', 'out.csv'])\n"
        "assert 'sklearn' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    written, expected = pl.read_csv(tmp_path / "out.csv"), model.explain(X)
    assert written[:, 1:].columns == expected.columns[:-1]
    assert written[:, 1:].to_numpy() == approx(expected[:, :-1].to_numpy())


def test_a_file_without_a_background_says_what_to_do():
    folder = Path(__file__).parents[1] / "fixtures" / "models_v1"
    with pytest.raises(hf.InputError, match="Save it again"):
        hf.load(folder / "lasso.model").explain(folder / "new.csv")


def test_scikit_learn_inspects_the_model_but_cannot_refit_it(model):
    X, y = table(100, 3)
    curve = partial_dependence(model, X, ["a"], grid_resolution=5)
    assert np.diff(curve.average[0]) == approx(np.diff(2 * np.tanh(curve.grid_values[0])), abs=0.2)
    lost = permutation_importance(model, X, y, n_repeats=2, random_state=0).importances_mean
    assert lost[:3].min() > 0.2 > 0.01 > lost[3]
    assert model(X.to_numpy()) == approx(model.predict(X))
    with pytest.raises(hf.InputError, match="already fitted"):
        model.fit(X, y)


@pytest.mark.parametrize("estimator", [hf.InteractionRidge(penalty=1.0), hf.InteractionLasso()])
def test_estimators_give_intervals_and_save_them_without_their_rows(estimator, tmp_path):
    (X, y), (new, truth) = table(600, 4), table(2000, 5)
    pickled = pickle.dumps(estimator.fit(X, y))
    assert X.to_numpy()[5, 1].tobytes() not in pickled
    bounds = pickle.loads(pickled).predict_interval(new, 0.8)
    assert np.mean((bounds[:, 0] < truth) & (truth < bounds[:, 1])) == approx(0.8, abs=0.05)
    estimator.save(tmp_path / "m.model")
    loaded = hf.load(tmp_path / "m.model")
    assert loaded.predict_interval(new, 0.8) == approx(bounds)
    assert estimator.predict(new.iloc[0].to_dict()) == approx(loaded.predict(new[:1]))
    assert loaded.explain(new[:3]).equals(estimator.explain(new[:3]))


def test_one_rows_figure_steps_from_the_base_to_the_prediction(model):
    row = pd.DataFrame({"a": [1.5], "b": [1.0], "c": [-0.5], "idle": [0.0]})
    ax = hf.plot_explanation(model, row).axes[0]
    labels = [label.get_text() for label in ax.get_yticklabels()]
    assert [*labels[:2], *labels[-2:]] == ["base", "a = 1.5", "idle = 0", "prediction"]
    last = ax.patches[-1]
    assert last.get_x() + last.get_width() == approx(model.predict(row)[0])
    with pytest.raises(hf.InputError, match="one row"):
        hf.plot_explanation(model, table(2, 0)[0])


def test_values_that_equal_the_backgrounds_cost_no_predictions():
    rng, counts = np.random.default_rng(0), []
    slopes, rows, background = rng.normal(size=300), np.zeros((300, 2)), np.zeros((300, 4))
    rows[:3, 0], background[2:5, 1], rows[9], background[9] = 1, 2, np.nan, np.nan

    def predict(inputs):
        counts.append(len(inputs))
        return slopes @ np.nan_to_num(inputs.numbers)

    layout = Layout(tuple(map(str, range(300))), ("number",) * 300, ())
    sides = [Inputs(x, np.empty((0, x.shape[1]), int)) for x in (background, rows)]
    exact = slopes[:, None] * np.nan_to_num(rows - background.mean(axis=1, keepdims=True))
    assert explain_inputs(predict, layout, *sides)[1:-1] == approx(exact)
    assert sum(counts) < 50
