"""Slow, obvious versions of the fast paths."""

from fractions import Fraction
from itertools import combinations, product

import numpy as np


def design_matrix(table, order, target="y", ignore=(), weights=None):
    """Standardised numbers and centred indicators, multiplied out term by term."""
    w = np.ones(table.height) if weights is None else weights
    size = max(w.sum(), len(w))
    blocks = []
    for column in table.drop(target, *ignore):
        values = column.to_numpy()
        if column.dtype.is_numeric():
            block = values[:, None].astype(float)
        else:
            block = (values[:, None] == np.unique(values)).astype(float)
        block = block - np.average(block, axis=0, weights=w)
        variance = np.average(block**2, axis=0, weights=w).sum() * size / (size - 1)
        blocks.append(list((block / np.sqrt(variance)).T))
    subsets = [subset for k in range(1, order + 1) for subset in combinations(blocks, k)]
    return np.array([np.prod(cols, axis=0) for subset in subsets for cols in product(*subset)]).T


def ridge(x, y, penalty, w=None):
    """A prediction function. Penalty 0 gives the solution of minimum norm."""
    w = np.ones(len(y)) if w is None else w
    centre, mean = np.average(x, axis=0, weights=w), np.average(y, weights=w)
    left, values, right = np.linalg.svd((x - centre) * np.sqrt(w)[:, None], full_matrices=False)
    kept = values > 1e-10 * values[0]
    gains = values[kept] / (values[kept] ** 2 + penalty)
    slopes = right[kept].T @ (gains * (left[:, kept].T @ ((y - mean) * np.sqrt(w))))
    return lambda new: mean + (new - centre) @ slopes


def exact_ridge(x, y, order, penalty):
    """In rational numbers, on raw products: fitted to the first len(y) rows, predicting all."""
    subsets = [list(s) for k in range(1, order + 1) for s in combinations(range(x.shape[1]), k)]
    x, y, n = np.vectorize(Fraction)(x), np.vectorize(Fraction)(y), len(y)
    terms = np.array([x[:, subset].prod(axis=1) for subset in subsets]).T
    terms -= terms[:n].sum(axis=0) / n
    kernel, mean = terms @ terms[:n].T, y.sum() / n
    system = np.column_stack([kernel[:n] + penalty * np.eye(n, dtype=object), y - mean])
    for i in range(n):
        pivot = system[i] / system[i, i]
        system -= np.outer(system[:, i], pivot)
        system[i] = pivot
    return (kernel @ system[:, -1] + mean).astype(float)


def refits(x, y, penalty, units, w=None):
    """Each unit's predictions from a fit without it."""
    w, predictions = np.ones(len(y)) if w is None else w, np.empty(len(y))
    for out in (units == unit for unit in np.unique(units)):
        predictions[out] = ridge(x[~out], y[~out], penalty, w[~out])(x[out])
    return predictions


def flatten(value, path=""):
    """Every number in a result's dict, by its path."""
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {k: v for key, item in items for k, v in flatten(item, f"{path}/{key}").items()}
    return {} if value is None or isinstance(value, str) else {path: float(value)}
