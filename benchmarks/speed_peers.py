"""The same work in scikit-learn and statsmodels, each by its fastest way to the same answer.

python benchmarks/speed_peers.py JOB FILE TARGET [ARGUMENT ...]
"""

import sys
import time
import warnings

import numpy as np

PENALTIES = np.geomspace(1e-3, 1e4, 15)
UNSHRUNK = 0.001  # ridge with this penalty is solved faster than least squares, and as well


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


def ladder(x, y, order):
    """Each rung's training and exact leave-one-out R², from one fit. It computes no criteria."""
    from sklearn.linear_model import RidgeCV

    for k in range(1, order + 1):
        design = x if k == 1 else products(k).fit_transform(x)
        model = RidgeCV([UNSHRUNK]).fit(design, y)
        model.score(design, y)
    return 1 + model.best_score_ / y.var()


def audit(x, y, rungs, lasso_order, seconds):
    """Return the best ten-fold R² of trees, and of the rungs, ridges and lasso that we compared.

    It gives up, and returns infinity, once it has taken `seconds`.
    """
    from sklearn.ensemble import HistGradientBoostingRegressor
    from sklearn.linear_model import LassoCV, Ridge, RidgeCV
    from sklearn.metrics import r2_score
    from sklearn.model_selection import KFold

    def jobs():
        yield HistGradientBoostingRegressor(), x
        for k in sorted({*rungs, lasso_order} - {None}):
            design = products(k).fit_transform(x)
            if k in rungs:
                yield Ridge(UNSHRUNK), design
                yield RidgeCV(PENALTIES), design
            if k == lasso_order:
                yield LassoCV(cv=3, n_jobs=-1), design

    warnings.simplefilter("ignore")
    deadline, best, predicted = time.perf_counter() + seconds, -np.inf, np.empty(len(y))
    for model, design in jobs():
        for train, test in KFold(10, shuffle=True, random_state=0).split(x):
            predicted[test] = model.fit(design[train], y[train]).predict(design[test])
            if time.perf_counter() > deadline:
                return np.inf
        best = max(best, r2_score(y, predicted))
    return best


def boosted_trees():
    """Ordinal codes are the encoder that predicts fastest."""
    from sklearn.compose import make_column_selector, make_column_transformer
    from sklearn.ensemble import HistGradientBoostingRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OrdinalEncoder

    codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    labels = make_column_selector(dtype_exclude="number")
    encoder = make_column_transformer((codes, labels), remainder="passthrough")
    return make_pipeline(encoder, HistGradientBoostingRegressor())


def ridge(order, penalty=None):
    from sklearn.linear_model import Ridge, RidgeCV
    from sklearn.pipeline import make_pipeline

    model = Ridge(penalty) if penalty else RidgeCV(PENALTIES)
    return make_pipeline(_preprocessor(), products(order), model)


def lasso(order, penalty=None):
    from sklearn.linear_model import Lasso, LassoCV
    from sklearn.pipeline import make_pipeline

    warnings.simplefilter("ignore")
    model = Lasso(penalty) if penalty else LassoCV(cv=5, n_jobs=-1)
    return make_pipeline(_preprocessor(), products(order), model)


def flexible(rows):
    """The nearest to the prior or the blend: a tuned Gaussian process, or else trees."""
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
    from sklearn.linear_model import Ridge
    from sklearn.model_selection import cross_val_predict

    fit = smf.ols(text, frame).fit(cov_type="HC3")
    fit.summary()
    y = fit.model.endog
    for design in (fit.model.exog, encoded(frame, "y")[0]):
        cross_val_predict(Ridge(UNSHRUNK), design, y, cv=10)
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


def simulate(runs, rows=50, signals=10):
    """Least squares and leave-one-out ridge from one SVD a fit, which beats scikit-learn's.

    Returns the error of least squares on new rows, with just the real predictors.
    """
    rng, truth = np.random.default_rng(0), np.zeros(3 * rows)
    truth[:signals] = signals**-0.5
    sizes, misses = (3, 5, 7, 9, 11, 15, 20, 30, 40, 45, 50, 55, 62, 75, 100, 150), {}
    for _ in range(runs):
        x = rng.normal(size=(rows, 3 * rows))
        y = x @ truth + rng.normal(size=rows)
        means, centred = x.mean(axis=0), y - y.mean()
        for p in sizes:
            u, s, vt = np.linalg.svd((x - means)[:, : p - 1], full_matrices=False)
            u, s, vt = u[:, : rows - 1], s[: rows - 1], vt[: rows - 1]
            projections, kept = u.T @ centred, s[:, None] ** 2 / (s[:, None] ** 2 + PENALTIES)
            residuals = centred[:, None] - u @ (kept * projections[:, None])
            best = np.argmin(np.sum((residuals / (1 - 1 / rows - u**2 @ kept)) ** 2, axis=0))
            for fit, shares in (("unshrunk", 1.0), ("ridge", kept[:, best])):
                slopes = vt.T @ (shares * projections / s)
                intercept = y.mean() - means[: p - 1] @ slopes
                miss = np.sum((slopes - truth[: p - 1]) ** 2) + intercept**2
                misses.setdefault((p, fit), []).append(miss)
    return 1 + np.mean(misses[signals + 1, "unshrunk"])


def main(job, path, target, *arguments):
    import pandas as pd

    frame = pd.read_csv(path, engine="pyarrow")
    if job == "score":
        return score(frame[target], frame[arguments[0]])
    if job == "formula":
        return formula(frame, *arguments)
    if job == "predict":
        # The peer's model comes from a fit to a few rows, since no file here is unpickled.
        model = ridge(2, 1.0).fit(frame[:300].drop(columns=target), frame[target][:300])
        return pd.DataFrame({target: model.predict(frame)}).to_csv(*arguments, index=False)
    x, y = encoded(frame, target)
    if job == "audit":
        highest_rung, lasso_order = map(int, arguments)
        return audit(x, y, range(1, highest_rung + 1), lasso_order, np.inf)
    return ladder(x, y, int(*arguments))


if __name__ == "__main__":
    print(main(*sys.argv[1:]))
