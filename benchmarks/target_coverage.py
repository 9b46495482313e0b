"""How often the headline's 95% interval holds the truth for counts, a rare yes and other losses.

    python benchmarks/target_coverage.py [--runs 100] [--rows 400] [--blend] [KIND ...]

The truth is the returned model's score on many new rows of the same population. Prediction
intervals are checked on those rows too. Without --blend the audits are `quick`.
"""

import argparse
import warnings

import numpy as np
from scipy.special import expit

import honestfit as hf

NEW_ROWS = 20_000
SLOPES = np.array([0.6, 0.4, 0.3, 0.1, 0.0])


def counts(rng, linear):
    return rng.poisson(np.exp(linear))


def overdispersed(rng, linear):
    return rng.poisson(np.exp(0.7 * linear) * rng.gamma(0.7, 1 / 0.7, len(linear)))


def yes(intercept):
    return lambda rng, linear: rng.random(len(linear)) < expit(intercept + 1.5 * linear)


KINDS = {
    "counts": (counts, "r2"),
    "overdispersed": (overdispersed, "r2"),
    "rare": (yes(-3.6), "r2"),  # about 5% are yes
    "even": (yes(0.0), "r2"),
    "mae": (overdispersed, "mae"),
    "rmsle": (overdispersed, "rmsle"),
}


def one_run(kind, seed, rows, blend):
    """Return whether the headline held, and the share of new rows inside their 90% intervals."""
    draw, metric = KINDS[kind]
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows + NEW_ROWS, len(SLOPES)))
    y = draw(rng, X @ SLOPES).astype(float)
    result = hf.audit(X[:rows], y[:rows], metric=metric, quick=not blend, seed=seed)
    best, X, y = result.recommended, X[rows:], y[rows:]
    truth = hf.score(truth=y, pred=result.model.predict(X), metric=metric)["pred"]
    if best.loss is None:
        held = best.r2_low <= truth.r2 <= best.r2_high
    else:
        held = best.loss.low <= truth.loss.value <= best.loss.high
    low, high = result.model.predict_interval(X[:rows], 0.9).T
    return held, np.mean((low <= y[:rows]) & (y[:rows] <= high))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("kinds", nargs="*", default=list(KINDS))
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--rows", type=int, default=400)
    parser.add_argument("--blend", action="store_true")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    for kind in given.kinds:
        runs = [one_run(kind, seed, given.rows, given.blend) for seed in range(given.runs)]
        headline, intervals = np.mean(runs, axis=0)
        print(f"{kind}: headline {headline:.1%}, 90% intervals {intervals:.1%}", flush=True)


if __name__ == "__main__":
    main()
