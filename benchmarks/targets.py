"""Counts, two-level targets, MAE and RMSLE on public tables, against peers that are run live.

    python benchmarks/targets.py counts|levels|mae|rmsle [--thirds 3] [--estimator] [--tuning]

Every model is fitted on two thirds of a table and scored on the rest. honestfit's is the model that
`audit` returns, or `InteractionBlend` with --estimator.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
import target_tables as tables
from catboost import CatBoostClassifier
from lightgbm import LGBMRegressor, early_stopping
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_log_error
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import honestfit as hf


def lightgbm(objective, X, y, new):
    return LGBMRegressor(objective=objective, verbose=-1, n_jobs=1).fit(X, y).predict(new)


def bagged_lightgbm(objective, X, y, new):
    """Average five models, each stopped early on its own fifth of the rows."""
    predictions = []
    for train, check in KFold(5, shuffle=True, random_state=0).split(y):
        model = LGBMRegressor(
            objective=objective, n_estimators=2000, learning_rate=0.05, verbose=-1, n_jobs=1
        )
        checked = [(X.iloc[check], y[check])]
        stop = [early_stopping(50, verbose=False)]
        model.fit(X.iloc[train], y[train], eval_set=checked, callbacks=stop)
        predictions.append(model.predict(new))
    return np.mean(predictions, axis=0)


def catboost(X, y, new):
    text = list(X.select_dtypes("category"))
    X, new = (frame.assign(**{c: frame[c].cat.codes for c in text}) for frame in (X, new))
    model = CatBoostClassifier(verbose=0, thread_count=1, allow_writing_files=False)
    return model.fit(X, y, cat_features=text).predict_proba(new)[:, 1]


def tuned_logistic(X, y, new):
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_include="category")),
        remainder=numbers,
    )
    grid = {"C": np.logspace(-3, 3, 13)}
    search = GridSearchCV(LogisticRegression(max_iter=2000), grid, scoring="neg_brier_score")
    return make_pipeline(columns, search).fit(X, y).predict_proba(new)[:, 1]


def peers(task, X, y, new):
    if task == "levels":
        return {"CatBoost": catboost(X, y, new), "logistic": tuned_logistic(X, y, new)}
    objective = {"counts": "poisson", "mae": "l1", "rmsle": "l2"}[task]
    there, back = (np.log1p, np.expm1) if task == "rmsle" else (np.asarray, np.asarray)
    return {
        name: back(fit(objective, X, there(y), new)).clip(min=0)
        for name, fit in (("LightGBM", lightgbm), ("bagged LightGBM", bagged_lightgbm))
    }


SCORES = {
    "counts": r2_score,
    "levels": r2_score,
    "mae": mean_absolute_error,
    "rmsle": root_mean_squared_log_error,
}


def measure(task, X, y, new, estimator):
    """Return each model's score on the rows that `new` marks."""
    metric = task if task in ("mae", "rmsle") else "r2"
    if estimator:
        model = hf.InteractionBlend(metric=metric).fit(X[~new], y[~new])
    else:
        model = hf.audit(X[~new], y[~new], metric=metric).model
    predictions = {"honestfit": model.predict(X[new]), **peers(task, X[~new], y[~new], X[new])}
    found = {name: SCORES[task](y[new], values) for name, values in predictions.items()}
    if task == "counts" and not estimator:
        low, high = model.predict_interval(X[new], 0.9).T
        found["90% intervals hold"] = np.mean((low <= y[new]) & (y[new] <= high))
        found["least value"] = min(low.min(), predictions["honestfit"].min())
    if metric != "r2":
        found["over the better peer"] = found["honestfit"] / min(list(found.values())[1:])
    return found


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("task", choices=SCORES)
    parser.add_argument("--thirds", type=int, default=1, choices=(1, 2, 3))
    parser.add_argument("--estimator", action="store_true")
    parser.add_argument("--tuning", action="store_true", help="use the tables that chose defaults")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    listed = tables.TUNING_COUNTS if given.tuning else tables.COUNTS
    if given.task == "levels":
        listed = tables.TUNING_TWO_LEVELS if given.tuning else tables.TWO_LEVELS
    scores = {}
    for entry in listed:
        X, y = tables.load(*entry)
        splits = tables.thirds(len(y), given.thirds)
        runs = [measure(given.task, X, y, new, given.estimator) for new in splits]
        scores[f"{entry[1]} ({entry[2]})"] = pd.DataFrame(runs).mean()
    table = pd.DataFrame(scores).T
    table.loc["mean"] = table.mean()
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
