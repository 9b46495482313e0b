"""Every feature, through Python and the command line, beside the fastest peer on the same work.

    HONESTFIT_TEST_DATA=... python benchmarks/speed.py [--seed N] [--only WORD ...]

It ends by running lasso.py, reading.py and growth.py. It needs R with glmnet on the PATH, and
HONESTFIT_ADELIE_PYTHON for the lasso.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from importlib.resources import files
from pathlib import Path

import numpy as np
import speed_peers as peers
import speed_tables as tables
from measuring import HONESTFIT, Timing, time_command, time_function

import honestfit as hf

HERE, BOSTON = Path(__file__).parent, files("honestfit") / "datasets/boston.csv"
PEER = sys.executable, HERE / "speed_peers.py"
FORMULA = "y ~ x0 + x1 * x2 + I(x0**2)"
FLOOD_ROWS = 1_117_957
OTHER_SCRIPTS = {"lasso.py": {"OMP_NUM_THREADS": "1"}, "reading.py": {}, "growth.py": {}}


def lesson(ours):
    values = np.genfromtxt(BOSTON, delimiter=",", skip_header=1, dtype=str)
    train, numbers = values[:, -1] == '"train"', values[:, :-1].astype(float)
    x, y = numbers[:, :-1], numbers[:, -1]
    x = (x - x.mean(axis=0)) / x.std(axis=0, ddof=1)
    rows, test = (x[train], y[train]), (x[~train], y[~train])
    if ours:
        return lambda: hf.ladder(*rows, test=test, penalty=0.001, standardize=False).rung(5).loo.r2
    return lambda: peers.ladder(*rows, 5, test)


def wide(ours, rows, columns, order):
    x, y = tables.gaussian(rows, columns)
    if ours:
        return lambda: hf.ladder(x, y, order=order).rung(order).loo.r2
    return lambda: peers.ladder((x - x.mean(axis=0)) / x.std(axis=0, ddof=1), y, order)


def tall(ours, audit):
    x, y = tables.flood(FLOOD_ROWS)
    if not ours:
        return lambda: peers.tall_ladder(x, y)
    return lambda: (
        hf.audit(x, y).recommended.r2 if audit else hf.ladder(x, y, order=2).rung(2).loo.r2
    )


def score(ours, rows):
    x, y = tables.gaussian(rows, 3)
    predicted = x[:, 0].copy()
    return lambda: hf.score(truth=y, pred=predicted).r2 if ours else peers.score(y, predicted)


def simulate(ours):
    return lambda: hf.simulate().sizes[0].unshrunk.train_mse.value if ours else peers.simulate(400)


def on_table(ours, job, path, target, transform=None, seconds=None):
    import pandas as pd

    frame = pd.read_csv(path)
    if job == "formula":
        if ours:
            return lambda: hf.ladder(frame, target, order=1, formula=FORMULA).formulas[0].loo.r2
        return lambda: peers.formula(frame, FORMULA)
    if job == "ladder":
        if ours:
            return lambda: hf.ladder(frame, target, order=2).rung(2).loo.r2
        fit = peers.ladder if len(frame) < 50_000 else peers.tall_ladder
        return lambda: fit(*peers.encoded(frame, target), 2)
    if ours:
        return lambda: hf.audit(frame, target, transform=transform).recommended.r2
    frame = frame.assign(**{target: np.log(frame[target])}) if transform else frame
    return lambda: peers.audit(*peers.encoded(frame, target), seconds)


def estimator(ours, name, step, shape, penalty=None):
    rows, *columns = shape
    frame = tables.table(rows + min(rows, 20_000), *columns).to_pandas()
    x, y = frame.drop(columns="y"), frame["y"]
    if ours:
        model = getattr(hf, f"Interaction{name}")(penalty=penalty)
    else:
        model = (
            peers.flexible(rows) if name == "Prior" else getattr(peers, name.lower())(2, penalty)
        )
    held_out = model.fit(x[:rows], y[:rows]).score(x[rows:], y[rows:])
    fitting, new = (x[:rows], y[:rows]), x[rows:]
    return lambda: (model.fit(*fitting) if step == "fit" else model.predict(new), held_out)[1]


def report(ours, path, out):
    result = hf.audit(path, "medv", trees=False)
    result.to_html(out)
    panels = out.read_text(encoding="utf-8").count("<svg")
    return lambda: result.to_html(out) if ours else peers.figures(panels, out)


def both(setup, *arguments):
    return lambda: (time_function(setup, True, *arguments), time_function(setup, False, *arguments))


def audits(path, target, transform=None):
    """The peer can take many minutes, so it is stopped once it is well behind."""

    def run():
        ours = time_function(on_table, True, "audit", path, target, transform)
        limit = max(8, 2.5 * ours.seconds)
        return ours, time_function(on_table, False, "audit", path, target, transform, limit)

    return run


def commands(ours, theirs, answer=lambda result: None):
    def run():
        own, peer = time_command(HONESTFIT, *ours), time_command(*theirs)
        found = answer(json.loads(own.answer)) if "--json" in ours else None
        last = peer.answer.split()[-1:] if found is not None else []
        return Timing(own.seconds, own.megabytes, found), Timing(
            peer.seconds, peer.megabytes, *map(float, last)
        )

    return run


def lesson_in_r():
    runs = [time_command("Rscript", HERE / "ladder.R", BOSTON, most=1) for _ in range(3)]
    inside = min(float(run.answer.split()[0]) for run in runs)
    return time_function(lesson, True), Timing(inside, runs[0].megabytes)


def last_loo(result):
    return result["ladder"][-1]["loo"]["r2"]


def headline(result):
    return result["recommended"]["r2"]


def named_jobs(folder):
    """The jobs with targets of their own: the name, the peer, and how to time both."""
    import polars as pl

    plain = folder / "boston.csv"
    pl.read_csv(BOSTON, infer_schema_length=None).drop("split").write_csv(plain)
    split = "ladder", BOSTON, "--target", "medv", "--split", "split"
    whole = "ladder", plain, "--target", "medv", "--json"
    numpy = sys.executable, "-c", "import numpy"
    yield "CLI ladder, the lesson", "R", commands(split, ("Rscript", HERE / "ladder.R", BOSTON))
    yield (
        "CLI ladder, all of Boston",
        "scikit-learn",
        commands(whole, (*PEER, "ladder", plain, "medv", 5), last_loo),
    )
    yield "ladder, the lesson", "R", lesson_in_r
    yield "ladder, the lesson", "scikit-learn", both(lesson)
    yield "ladder, 2,000 × 30, order 4", "scikit-learn", both(wide, 2000, 30, 4)
    yield (
        "ladder, 2,000 × 100, order 5",
        "none",
        lambda: (time_function(wide, True, 2000, 100, 5), None),
    )
    for shape in ((1000, 20, 2), (2000, 20, 3), (20_000, 30, 2)):
        yield "ladder, {:,} × {}, order {}".format(*shape), "scikit-learn", both(wide, *shape)
    yield "ladder, 1,117,957 × 20, order 2", "scikit-learn", both(tall, False)
    yield "audit, 1,117,957 × 20", "scikit-learn's two rungs", both(tall, True)
    wild = Path(os.environ["HONESTFIT_TEST_DATA"], "wild")
    for name, path, target, transform in (
        ("Boston", plain, "medv", None),
        ("insurance", wild / "insurance.csv", "charges", None),
        ("house prices", wild / "house_prices/train.csv", "SalePrice", "log"),
    ):
        yield f"audit, {name}", "scikit-learn", audits(path, target, transform)
    own = "audit", plain, "--target", "medv", "--json"
    yield (
        "CLI audit, Boston",
        "scikit-learn",
        commands(own, (*PEER, "audit", plain, "medv", 15), headline),
    )
    for rows in (100, 10_000_000):
        yield f"score, {rows:,} rows", "scikit-learn", both(score, rows)
    yield "simulate", "scikit-learn", both(simulate)
    yield "CLI simulate", "scikit-learn", commands(["simulate"], (*PEER, "simulate"))
    yield "CLI --help", "import numpy", commands(["--help"], numpy)
    yield (
        "import honestfit",
        "import numpy",
        lambda: (time_command(sys.executable, "-c", "import honestfit"), time_command(*numpy)),
    )
    yield "report, Boston", "matplotlib", both(report, plain, folder / "r.html")


def drawn_jobs(folder, seed):
    for kind, shape in tables.shapes(seed).items():
        path, model = folder / f"{kind}.csv", folder / f"{kind}.model"
        tables.table(*shape).write_csv(path)
        size = f"{kind} ({shape[0]:,} × {shape[1] + len(shape[2])})"
        yield f"audit, {size}", "scikit-learn", audits(path, "y")
        for job in ("ladder", "formula"):
            yield (
                f"{job}, {size}",
                "statsmodels" if job == "formula" else "scikit-learn",
                both(on_table, job, path, "y"),
            )
        for name in ("Ridge", "Lasso", "Prior"):
            for step in ("fit", "predict"):
                yield f"{name}.{step}, {size}", "scikit-learn", both(estimator, name, step, shape)
        for name, penalty in (("Ridge", 1.0), ("Lasso", 0.05)):
            timing = both(estimator, name, "fit", shape, penalty)
            yield f"{name}.fit at a given penalty, {size}", "scikit-learn", timing
        own = "ladder", path, "--target", "y", "--json", "--order"
        yield (
            f"CLI ladder, {size}",
            "scikit-learn",
            commands((*own, 2), (*PEER, "ladder", path, "y", 2), last_loo),
        )
        if kind in ("usual", "tall"):
            peer = *PEER, "formula", path, "y", FORMULA
            yield (
                f"CLI formula, {size}",
                "statsmodels",
                commands(
                    (*own, 1, "--formula", FORMULA), peer, lambda r: r["formulas"][0]["loo"]["r2"]
                ),
            )
            scoring = "score", path, "--truth", "y", "--pred", "x0", "--json"
            yield (
                f"CLI score, {size}",
                "scikit-learn",
                commands(
                    scoring, (*PEER, "score", path, "y", "x0"), lambda r: r["scores"]["x0"]["r2"]
                ),
            )

            def predict(path=path, model=model, out=folder / "out.csv"):
                hf.audit(path, "y", trees=False, save=model)
                return commands(
                    ("predict", model, path, "-o", out), (*PEER, "predict", path, "y", out)
                )()

            yield f"CLI predict, {size}", "scikit-learn", predict


def line(name, peer_name, ours, peer):
    pair = [timing for timing in (ours, peer) if timing]
    seconds = " / ".join(f"{timing.seconds:.3g}" for timing in pair)
    memory = " / ".join(f"{timing.megabytes:,.0f}" for timing in pair)
    answers = " / ".join(f"{t.answer:.4g}" for t in pair if isinstance(t.answer, float))
    ratio = f"**{peer.seconds / ours.seconds:.1f}×**" if peer else ""
    if peer and peer.answer == np.inf:
        ratio, answers = f"over {ratio}", answers.replace("inf", "stopped")
    return f"| {name} | {peer_name} | {ratio} | {seconds} | {memory} | {answers} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="draws the tables' shapes")
    parser.add_argument(
        "--only", nargs="+", default=[""], help="jobs whose names hold one of these"
    )
    options = parser.parse_args()
    print(
        "| job | peer | speed-up | seconds, ours / peer | peak MB | answers "
        "|\n|---|---|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory() as folder:
        for name, peer, run in (*named_jobs(Path(folder)), *drawn_jobs(Path(folder), options.seed)):
            if any(word in name for word in options.only):
                print(line(name, peer, *run()), flush=True)
    for script, environment in OTHER_SCRIPTS.items():
        if any(word in script for word in options.only):
            print(f"\n{script}\n", flush=True)
            subprocess.run(
                [sys.executable, HERE / script], env=os.environ | environment, check=True
            )


if __name__ == "__main__":
    main()
