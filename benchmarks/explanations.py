"""The accuracy of curves, the coverage of their bands, and `explain` beside shap.

python benchmarks/explanations.py curves|bands|shap [--tables N] [--blend]
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl

import honestfit as hf

ROOT = Path(__file__).parents[1]
NAMES = list("abcde")
# The true mean of y, by name. The predictors are standard normal, with correlations of 0.3.
TRUTHS = {
    "linear": lambda x: x[0] + 0.5 * x[1] - 0.2 * x[2],
    "smooth": lambda x: 2 * np.tanh(x[0]) + x[1] * x[2],
    "wavy": lambda x: np.sin(2 * x[0]) + 0.5 * x[1] ** 2 + 0.3 * x[2],
    "step": lambda x: 1.5 * (x[0] > 0.3) + np.abs(x[1]) + (x[2] > 0) * x[3],
}


def brute_force(model, table, setting):
    literals = {name: pl.lit(value) for name, value in setting.items()}
    return model.predict(table.with_columns(**literals)).mean()


def curves(arguments):
    """Print the largest error of any curve, as a share of the target's standard deviation."""
    tables = [(ROOT / "examples/rents.csv", "rent"), *map(str.split, arguments.table)]
    for path, target in tables:
        table = (pl.read_parquet if str(path).endswith("parquet") else pl.read_csv)(path)
        result = hf.audit(table, target, **arguments.model)
        errors = defaultdict(list)
        for effect in result.effects[:3]:
            curve = result.curve(effect.column)
            exact = [brute_force(result.model, table, {effect.column: v}) for v in curve[:, 0]]
            errors["curve()"] += list(curve["prediction"].to_numpy() - exact)
            if len(effect.at) == len(exact):
                errors["figures"] += list(effect.prediction - exact)
        worst = {name: np.abs(e).max() / table[target].std() for name, e in errors.items()}
        print(Path(path).name, table.height, {name: f"{e:.2%}" for name, e in worst.items()})


def bands(arguments):
    """Print the share of points at which a band holds the true curve."""
    for index, (name, truth) in enumerate(TRUTHS.items()):
        for rows in (100, 400):
            held = defaultdict(list)
            for seed in range(arguments.seed, arguments.seed + arguments.tables):
                rng = np.random.default_rng([seed, rows, index])
                x = np.sqrt(0.7) * rng.normal(size=(5, rows)) + np.sqrt(0.3) * rng.normal(size=rows)
                y = truth(x) + rng.normal(size=rows) * rng.choice([0.4, 1.0])
                table = dict(zip(NAMES, x, strict=True)) | {"y": y}
                result = hf.audit(table, "y", order=2, **arguments.model)
                for j, column in enumerate(NAMES):
                    for value, _, low, high in result.curve(column).iter_rows():
                        changed = x.copy()
                        changed[j] = value
                        held[column].append(low <= truth(changed).mean() <= high)
            by_column = " ".join(f"{c} {np.mean(values):.2f}" for c, values in held.items())
            print(f"{name:7}{rows:4} rows: {np.mean(list(held.values())):.3f} ({by_column})")


def beside_shap(arguments):
    """Print errors from the model's exact Shapley values, and CPU times."""
    import shap

    rng = np.random.default_rng(arguments.seed)
    X, new = rng.normal(size=(600, 8)), rng.normal(size=(10, 8))
    y = 2 * np.tanh(X[:, 0]) + X[:, 1] * X[:, 2] + X[:, 3] * X[:, 4] * X[:, 5] / 2
    model = hf.audit(X, y + rng.normal(size=600) / 3, order=3, **arguments.model).model
    exact = shap.ExactExplainer(model, shap.maskers.Independent(X, len(X)))(new).values

    def report(name, explain):
        explain(new[:1])  # shap compiles on its first call
        start = time.process_time()
        error = np.sqrt(np.mean((explain(new) - exact) ** 2)) / y.std()
        print(f"{name:40} error {error:.4f} sd, {time.process_time() - start:.2f} s")

    report("honestfit", lambda rows: model.explain(rows)[:, 1:-1].to_numpy())
    for size, evaluations in ((64, 17), (100, 17), (300, 17), (100, 68), (300, 68), (100, 500)):
        explainer = shap.PermutationExplainer(model, shap.maskers.Independent(X, size), seed=0)
        report(
            f"shap, {size} rows, max_evals={evaluations}",
            lambda rows, e=explainer, n=evaluations: e(rows, max_evals=n, silent=True).values,
        )


if __name__ == "__main__":
    parts = {"curves": curves, "bands": bands, "shap": beside_shap}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--tables", type=int, default=20, help="simulated tables of each kind")
    parser.add_argument("--table", action="append", default=[], metavar="'FILE TARGET'")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--blend",
        dest="model",
        action="store_const",
        const={"use": "blend"},
        default={"quick": True},
    )
    given = parser.parse_args()
    parts[given.part](given)
