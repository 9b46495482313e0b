"""Time and memory at a usual size and at ten times that, beside what the algorithm needs.

    python benchmarks/growth.py [WORD ...] [--scale SHARE]

Memory is what the work adds to the peak that making the table and warming up reached.
"""

import argparse

import numpy as np
import speed_tables as tables
from measuring import time_function

import honestfit as hf


def job(name, rows, numbers, levels=(), options=None):
    frame = tables.table(rows, numbers, levels).to_pandas()
    options = dict(options or {})
    if "group" in options or "time" in options:
        frame["unit"] = np.arange(rows) // 5
    x, y = frame.drop(columns="y"), frame["y"]
    if name == "score":
        return lambda: hf.score(truth=y, pred=x["x0"]).r2
    if name in ("audit", "ladder"):
        getattr(hf, name)(tables.table(60, 3, ()), "y", order=2)
        return lambda: getattr(hf, name)(frame, "y", **options).rows.used
    estimator, step = name.split(".")
    model = getattr(hf, f"Interaction{estimator}")(**options)
    if step == "fit":
        model.fit(x.iloc[:60, :3], y[:60])
        return lambda: model.fit(x, y).n_features_in_
    model.fit(x[:500], y[:500])
    return lambda: len(model.predict(x))


PAIRS, FIFTH, QUICK = {"order": 2}, {"order": 5}, {"quick": True}
FORMULA = {"order": 1, "formula": "y ~ x0 * x1 + poly(x2, 3)"}
# The job, which size grows, the usual shape, options, and the growth of the algorithm's work.
CASES = [
    ("ladder", "rows", (100_000, 10, ()), PAIRS, 10),
    ("ladder", "rows", (300, 30, ()), {"order": 4}, 1000),
    ("ladder", "columns", (500, 40, ()), FIFTH, 10),
    ("ladder", "columns", (20_000, 50, ()), {"order": 1}, 100),
    ("ladder", "levels", (20_000, 3, (50,)), {"order": 1}, 100),
    ("ladder", "rows", (100_000, 10, ()), FORMULA, 10),
    ("ladder", "rows", (3_000, 10, ()), PAIRS | {"group": "unit"}, 10),
    ("ladder", "rows", (30_000, 10, ()), PAIRS | {"time": "unit"}, 10),
    ("audit", "rows", (500, 10, ()), {}, 10),
    ("audit", "rows", (10_000, 10, ()), {}, 10),
    ("audit", "columns", (500, 20, ()), {}, 10),
    ("audit", "columns", (5_000, 20, ()), {}, 100),
    ("audit", "levels", (5_000, 5, (30,)), {}, 100),
    ("audit", "levels", (30_000, 5, (1_000,)), {}, 10),
    ("audit", "rows", (10_000, 10, ()), QUICK, 10),
    ("audit", "columns", (5_000, 20, ()), QUICK, 100),
    ("audit", "levels", (5_000, 5, (30,)), QUICK, 100),
    ("audit", "levels", (300_000, 5, (10_000,)), QUICK, 10),
    ("audit", "rows", (1_000, 8, ()), {"group": "unit"}, 10),
    ("audit", "rows", (1_000, 8, ()), {"time": "unit"}, 10),
    ("Ridge.fit", "rows", (50_000, 10, ()), {}, 10),
    ("Ridge.fit", "columns", (500, 100, ()), {"order": 3}, 10),
    ("Lasso.fit", "rows", (50_000, 10, ()), {}, 10),
    ("Lasso.fit", "columns", (500, 40, ()), {}, 100),
    ("Prior.fit", "rows", (50_000, 10, ()), {}, 10),
    ("Prior.fit", "columns", (500, 40, ()), {}, 10),
    ("Prior.fit", "levels", (100_000, 5, (3_000,)), {}, 10),
    ("Blend.fit", "rows", (5_000, 10, ()), {}, 10),
    ("Blend.fit", "columns", (2_000, 10, ()), {}, 100),
    ("Blend.fit", "levels", (20_000, 5, (500,)), {}, 10),
    ("Ridge.predict", "rows", (100_000, 10, ()), {}, 10),
    ("Lasso.predict", "rows", (100_000, 10, ()), {}, 10),
    ("Prior.predict", "rows", (10_000, 10, ()), {}, 10),
    ("Blend.predict", "rows", (10_000, 10, ()), {}, 10),
    ("score", "rows", (1_000_000, 3, ()), {}, 10),
]


def tenfold(grows, rows, numbers, levels):
    return {
        "rows": (10 * rows, numbers, levels),
        "columns": (rows, 10 * numbers, levels),
        "levels": (rows, numbers, tuple(10 * count for count in levels)),
    }[grows]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""], help="jobs whose names hold one of these")
    parser.add_argument("--scale", type=float, default=1.0, help="the share of rows, for a trial")
    arguments = parser.parse_args()
    print("| job | usual size | ten times the | seconds | grows | the work grows | added MB |")
    print("|---" * 7 + "|")
    for name, grows, shape, options, needed in CASES:
        title = ", ".join(
            [f"`{name}`", *(f"order {v}" if k == "order" else k for k, v in options.items())]
        )
        if any(word in f"{title} {grows}" for word in arguments.words):
            shape = tables.scaled(shape[0], arguments.scale), *shape[1:]
            usual, large = (
                time_function(job, name, *s, options) for s in (shape, tenfold(grows, *shape))
            )
            size = f"{shape[0]:,} × {shape[1]}" + "".join(f" and {n} levels" for n in shape[2])
            print(
                f"| {title} | {size} | {grows} | {usual.seconds:.2g} → {large.seconds:.3g} "
                f"| {large.seconds / usual.seconds:.1f}× | {needed:,}× "
                f"| {usual.added_megabytes:,.0f} → {large.added_megabytes:,.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
