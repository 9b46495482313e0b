"""Formulas: how often a step's test rejects when it should not, and their speed.

python benchmarks/formulas.py size [--runs 2000] [--only WORD]
python benchmarks/formulas.py speed [--rows 1000000] [--only WORD] [--cpu]
"""

import argparse
import time

import numpy as np
import pandas as pd
from scipy.special import expit

import honestfit as hf

# Each adds terms that have no effect: one, then three, then a product.
NULL_STEPS = ["a", "b + c + d", "x:z"]
# Rows, groups, whether the added columns vary mostly between groups, and the family.
SIZE_CASES = {
    "unequal noise, 200 rows": (200, 0, False, "gaussian"),
    "30 groups, columns vary within": (300, 30, False, "gaussian"),
    "30 groups, columns vary between": (300, 30, True, "gaussian"),
    "60 groups, columns vary between": (600, 60, True, "gaussian"),
    "binomial, 400 rows": (400, 0, False, "binomial"),
    "binomial, 30 groups": (600, 30, True, "binomial"),
    "overdispersed poisson, 400 rows": (400, 0, False, "poisson"),
    "poisson, 30 groups": (600, 30, True, "poisson"),
}


def null_table(rng, rows, groups, between, family):
    """The confounder z has 20% gaps, and the noise grows with |a|."""
    group = np.arange(rows) % (groups or rows)

    def column(shared):
        return rng.normal(size=rows) + shared * rng.normal(size=rows)[group]

    table = {name: column(1.0 if between else 0.0) for name in "xzabcd"}
    table["a"] = table["a"] + table["z"]
    signal = 0.3 * table["x"] + 0.3 * table["z"]
    if groups:
        signal = signal + 0.5 * rng.normal(size=groups)[group]
    if family == "gaussian":
        y = signal + rng.normal(size=rows) * (0.5 + np.abs(table["a"]) / 2)
    elif family == "binomial":
        y = rng.binomial(1, expit(signal))
    else:
        y = rng.poisson(np.exp(signal) * rng.gamma(2, 0.5, rows))
    table["z"] = np.where(rng.random(rows) < 0.2, np.nan, table["z"])
    return table | {"y": y}, group if groups else None


def size(runs, only):
    titles = [f"{test} of {step}" for test in ("p_value", "p_jackknife") for step in NULL_STEPS]
    print("| case | " + " | ".join(titles) + " |")
    for name, (rows, groups, between, family) in SIZE_CASES.items():
        if only not in name:
            continue
        rng, p_values = np.random.default_rng(1), []
        for _ in range(runs):
            table, group = null_table(rng, rows, groups, between, family)
            options = {"formula": "y ~ x + z", "add": NULL_STEPS, "family": family}
            steps = hf.ladder(table, "y", order=1, group=group, **options).steps
            tests = ("p_value", "p_jackknife") if groups else ("p_value",)
            p_values.append([getattr(step, test) for test in tests for step in steps[1:]])
        rates = np.mean(np.array(p_values) < 0.05, axis=0)
        print(f"| {name} | " + " | ".join(f"{rate:.1%}" for rate in rates) + " |", flush=True)


def speed_table(rows):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({f"x{j}": rng.normal(size=rows) for j in range(8)})
    table["g"] = pd.Categorical.from_codes(rng.integers(4, size=rows), list("abcd"))
    signal = 0.3 * table.x0 + 0.2 * table.x1 * table.x2 + 0.2 * (table.g == "b")
    targets = {
        "gaussian": signal + rng.normal(size=rows),
        "binomial": rng.binomial(1, expit(signal)),
        "poisson": rng.poisson(np.exp(signal)),
    }
    return {family: table.assign(y=y) for family, y in targets.items()}


BASE = "y ~ x0 + x1 + x2 + x3 + x4 + g"
SPEED_CASES = {
    "steps": (BASE, ["x5 + x6 + x7", "x1:x2"], "gaussian"),
    "slopes": (BASE + " + x5 + x6 + x7 + x1:x2", [], "gaussian"),
    "spline": (BASE + " + x5 + x6 + bs(x7, df=6)", [], "gaussian"),
    "binomial": (BASE + " + x5 + x6 + x7", [], "binomial"),
    "poisson": (BASE + " + x5 + x6 + x7", [], "poisson"),
}


def with_statsmodels(table, formula, add, family):
    """Only the fits, their robust errors and their tests: no held-out score, VIF or slope."""
    import statsmodels.api as sm
    import statsmodels.formula.api as smf

    known = 0
    for count in range(len(add) + 1):
        text = " + ".join([formula, *add[:count]])
        if family == "gaussian":
            fit = smf.ols(text, table).fit(cov_type="HC3")
        else:
            distribution = sm.families.Binomial() if family == "binomial" else sm.families.Poisson()
            fit = smf.glm(text, table, family=distribution).fit(cov_type="HC0")
        if known:
            fit.wald_test(np.eye(len(fit.params))[known:], scalar=True)
        known = len(fit.params)
    return fit.params["x0"]


def with_honestfit(table, formula, add, family):
    result = hf.ladder(table, "y", order=1, formula=formula, add=add, family=family)
    return result.formulas[-1].coef["x0"]


def speed(rows, only, clock):
    tables = speed_table(rows)
    print("| case | honestfit | statsmodels | ratio |")
    for name, (formula, add, family) in SPEED_CASES.items():
        if only not in name:
            continue
        seconds, answers = [], []
        for work in (with_honestfit, with_statsmodels):
            work(tables[family].head(2000), formula, add, family)
            start = clock()
            answers.append(work(tables[family], formula, add, family))
            seconds.append(clock() - start)
        np.testing.assert_allclose(*answers, rtol=1e-6)
        ours, theirs = seconds
        print(f"| {name} | {ours:.2f} s | {theirs:.2f} s | {theirs / ours:.1f}× |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["size", "speed"])
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--only", default="", help="run only the cases whose name holds this")
    parser.add_argument("--cpu", action="store_true", help="time by CPU, not by the clock")
    given = parser.parse_args()
    if given.what == "size":
        size(given.runs, given.only)
    else:
        speed(given.rows, given.only, time.process_time if given.cpu else time.perf_counter)
