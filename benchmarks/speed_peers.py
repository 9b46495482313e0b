"""The same work in scikit-learn and statsmodels, as functions and as whole processes.

python benchmarks/speed_peers.py JOB FILE TARGET [ARGUMENT]
"""

import sys
import time
import warnings

import numpy as np

PENALTIES = np.geomspace(1e-3, 1e4, 15)
MOST_CELLS = 5e7  # of a design: 400 MB, which the folds copy several times


def encoded(frame, target):
    """Standardised numbers with gaps filled, and dummies."""
    import pandas as pd

    x = frame.drop(columns=target)
    numbers = x.select_dtypes("number")
    numbers = ((numbers - numbers.mean()) / numbers.std()).fillna(0)
    labels = x.drop(columns=numbers.columns)
    parts = [numbers]
    if labels.shape[1]:
        parts.append(pd.get_dummies(labels, drop_first=True, dtype=float))
    return pd.concat(parts, axis=1).to_numpy(), frame[target].to_numpy()


def products(order):
    from sklearn.preprocessing import PolynomialFeatures

    return PolynomialFeatures(order, interaction_only=True, include_bias=False)


def ladder(x, y, order, test=None):
    """Training, exact leave-one-out and test R² of each rung. It computes no criteria."""
    from sklearn.linear_model import RidgeCV

    scores = []
    for k in range(1, order + 1):
        expand = products(k).fit(x)
        design = expand.transform(x)
        model = RidgeCV([0.001]).fit(design, y)
        scores.append([1 + model.best_score_ / y.var(), model.score(design, y)])
        if test is not None:
            scores[-1].append(model.score(expand.transform(test[0]), test[1]))
    return scores[-1][0]


def tall_ladder(x, y, order=2):
    from sklearn.linear_model import Ridge
    from sklearn.model_selection import cross_val_score

    x = (x - x.mean(axis=0)) / x.std(axis=0)
    for k in range(1, order + 1):
        design = products(k).fit_transform(x)
        Ridge(0.001).fit(design, y).score(design, y)
        held_out = cross_val_score(Ridge(0.001), design, y, cv=5).mean()
    return held_out


def audit(x, y, seconds):
    """Nested cross-validation on every rung that it can build, and boosted trees: the best R².

    It gives up, and returns infinity, once it has taken `seconds`.
    """
    from math import comb

    from sklearn.ensemble import HistGradientBoostingRegressor
    from sklearn.linear_model import LassoCV, LinearRegression, RidgeCV
    from sklearn.metrics import r2_score
    from sklearn.model_selection import KFold

    def jobs():
        yield HistGradientBoostingRegressor(early_stopping=False), x
        for k in range(1, min(x.shape[1], 5) + 1):
            if len(x) * sum(comb(x.shape[1], j) for j in range(1, k + 1)) <= MOST_CELLS:
                design = products(k).fit_transform(x)
                for model in (LinearRegression(), RidgeCV(PENALTIES), LassoCV(cv=3)):
                    yield model, design

    warnings.simplefilter("ignore")
    deadline, best, predicted = time.perf_counter() + seconds, -np.inf, np.empty(len(y))
    for model, design in jobs():
        for train, test in KFold(10, shuffle=True, random_state=0).split(x):
            predicted[test] = model.fit(design[train], y[train]).predict(design[test])
            if time.perf_counter() > deadline:
                return np.inf
        best = max(best, r2_score(y, predicted))
    return best


def ridge(order, penalty=None):
    from sklearn.linear_model import Ridge, RidgeCV
    from sklearn.pipeline import make_pipeline

    model = Ridge(penalty) if penalty else RidgeCV(PENALTIES)
    return make_pipeline(_preprocessor(), products(order), model)


def lasso(order, penalty=None):
    from sklearn.linear_model import Lasso, LassoCV
    from sklearn.pipeline import make_pipeline

    warnings.simplefilter("ignore")
    model = Lasso(penalty) if penalty else LassoCV(cv=5)
    return make_pipeline(_preprocessor(), products(order), model)


def flexible(rows):
    """The nearest to the prior: a Gaussian process by marginal likelihood, or else trees."""
    from sklearn.ensemble import HistGradientBoostingRegressor
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels
    from sklearn.pipeline import make_pipeline

    warnings.simplefilter("ignore")
    kernel = kernels.ConstantKernel() * kernels.RBF(3.0) + kernels.WhiteKernel()
    process = GaussianProcessRegressor(kernel, normalize_y=True)
    return make_pipeline(
        _preprocessor(), process if rows <= 3000 else HistGradientBoostingRegressor()
    )


def _preprocessor():
    from sklearn.compose import make_column_selector, make_column_transformer
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    dummies = OneHotEncoder(drop="first", sparse_output=False)
    labels = make_column_selector(dtype_exclude="number")
    return make_column_transformer((dummies, labels), remainder=StandardScaler())


def score(y, predicted):
    from sklearn.metrics import mean_absolute_error, mean_squared_error, r2_score

    mean_squared_error(y, predicted), mean_absolute_error(y, predicted)
    return r2_score(y, predicted)


def formula(frame, text):
    """Coefficients with HC3 errors, leave-one-out R², and ten folds of it and of `y ~ .`."""
    import statsmodels.formula.api as smf
    from sklearn.linear_model import LinearRegression
    from sklearn.model_selection import cross_val_predict

    fit = smf.ols(text, frame).fit(cov_type="HC3")
    fit.summary()
    y = fit.model.endog
    for design in (fit.model.exog, encoded(frame, "y")[0]):
        cross_val_predict(LinearRegression(), design, y, cv=10)
    return 1 - np.mean(fit.get_influence().resid_press ** 2) / y.var()


def figures(panels, path):
    """As many labelled SVG panels as the report has, with no text or tables around them."""
    from matplotlib.figure import Figure

    x, y = np.random.default_rng(0).normal(size=(2, 100))
    with open(path, "wb") as page:
        for _ in range(panels):
            figure = Figure(figsize=(4.5, 3.6), layout="constrained")
            figure.add_subplot(title="Title", xlabel="actual", ylabel="predicted").plot(x, y, "o")
            figure.savefig(page, format="svg")


def simulate(runs, rows=50):
    from sklearn.linear_model import LinearRegression, RidgeCV

    rng, errors = np.random.default_rng(0), []
    for _ in range(runs):
        x = rng.normal(size=(rows, 3 * rows))
        y = x[:, :4].sum(axis=1) / 2 + rng.normal(size=rows)
        for p in (5, 10, 20, 30, 40, 45, 50, 55, 62, 75, 100, 150):
            for model in (LinearRegression(), RidgeCV(PENALTIES)):
                errors.append(
                    np.mean((y - model.fit(x[:, : p - 1], y).predict(x[:, : p - 1])) ** 2)
                )
    return np.mean(errors[::24])


def main(job, path, target, argument=None):
    import pandas as pd

    frame = pd.read_csv(path)
    if job == "score":
        return score(frame[target], frame[argument])
    if job == "formula":
        return formula(frame, argument)
    if job == "predict":
        # The peer's model comes from a fit to a few rows, since no file here is unpickled.
        model = ridge(2).fit(frame[:300].drop(columns=target), frame[target][:300])
        return pd.DataFrame({target: model.predict(frame)}).to_csv(argument, index=False)
    x, y = encoded(frame, target)
    if job == "audit":
        return audit(x, y, float(argument))
    return (ladder if len(x) < 50_000 else tall_ladder)(x, y, int(argument))


if __name__ == "__main__":
    print(simulate(400) if sys.argv[1] == "simulate" else main(*sys.argv[1:]))
