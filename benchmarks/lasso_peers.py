"""One Python peer for lasso.py: python lasso_peers.py PEER FOLDER ORDER TOLERANCE path|cv

It imports nothing of honestfit, because adelie needs an environment of its own.
"""

import sys
import time
from itertools import combinations
from pathlib import Path

import numpy as np

FOLDS = 5


def design(x, order):
    """Products of standardised predictors, each column one multiplication from an earlier one."""
    z = np.asfortranarray((x - x.mean(axis=0)) / x.std(axis=0, ddof=1))
    terms = [term for k in range(1, order + 1) for term in combinations(range(z.shape[1]), k)]
    place = {term: j for j, term in enumerate(terms)}
    columns = np.empty((len(z), len(terms)), order="F")
    for j, term in enumerate(terms):
        rest = columns[:, place[term[1:]]] if term[1:] else 1.0
        np.multiply(z[:, term[0]], rest, out=columns[:, j])
    return columns


def scikit_learn():
    from sklearn.linear_model import LassoCV, lasso_path

    def path(columns, y, grid, tolerance):
        means = columns.mean(axis=0)
        options = {"alphas": grid, "tol": tolerance, "max_iter": 100_000}
        coefficients = lasso_path(columns - means, y - y.mean(), **options)[1].T
        return y.mean() - coefficients @ means, coefficients

    def cross_validate(columns, y, grid, tolerance):
        options = {"alphas": grid, "tol": tolerance, "max_iter": 100_000}
        LassoCV(cv=FOLDS, copy_X=False, **options).fit(columns, y)

    return path, cross_validate


def adelie():
    import adelie as ad

    def path(columns, y, grid, tolerance, weights=None):
        options = {"lmda_path": grid, "tol": tolerance, "early_exit": False, "progress_bar": False}
        state = ad.grpnet(columns, ad.glm.gaussian(y, weights=weights), **options)
        return state.intercepts, state.betas.toarray()

    def cross_validate(columns, y, grid, tolerance):
        # cv_grpnet takes no grid. Like it, this holds rows out by giving them no weight.
        errors = np.zeros(len(grid))
        for test in np.array_split(np.arange(len(y)), FOLDS):
            weights = np.ones(len(y))
            weights[test] = 0
            intercepts, coefficients = path(columns, y, grid, tolerance, weights / weights.sum())
            predicted = columns[test[0] : test[-1] + 1] @ coefficients.T + intercepts
            errors += ((y[test, None] - predicted) ** 2).sum(axis=0)
        path(columns, y, grid[: errors.argmin() + 1], tolerance)

    return path, cross_validate


def main(peer, folder, order, tolerance, job):
    path, cross_validate = {"scikit-learn": scikit_learn, "adelie": adelie}[peer]()
    y, grid = np.fromfile(Path(folder, "y")), np.fromfile(Path(folder, "grid"))
    x = np.fromfile(Path(folder, "x")).reshape(len(y), -1)
    path(design(x[:50], 1), y[:50], grid[:2], 1e-4)  # loads whatever is loaded on first use
    start = time.process_time()
    columns = design(x, int(order))
    if job == "cv":
        cross_validate(columns, y, grid, float(tolerance))
        print(time.process_time() - start)
        return
    intercepts, coefficients = path(columns, y, grid, float(tolerance))
    errors = ((y[:, None] - columns @ coefficients.T - intercepts) ** 2).mean(axis=0)
    print(*(errors / 2 + grid * np.abs(coefficients).sum(axis=1)))


if __name__ == "__main__":
    main(*sys.argv[1:])
