"""Every feature, through Python and the command line, beside a peer's fastest way to the answer.

    python benchmarks/speed.py [--only WORD ...] [--seed N] [--scale SHARE]

--only takes words from the jobs' names, or these groups:

    targets   the jobs that have a target: audit against an earlier release, the two large
              ladders, and one row predicted again and again
    real      audit, the command line and the report on real tables, and simulate
    shapes    every function, estimator and command on tables whose shapes --seed draws
    scripts   lasso.py, reading.py and growth.py

HONESTFIT_TEST_DATA names the folder of real tables, and HONESTFIT_OLD_SOURCE the src folder of
release 0.1.0. The lesson needs Rscript, and lasso.py needs glmnet and HONESTFIT_ADELIE_PYTHON.
Functions are timed warm on both sides, and commands as whole processes. A job that takes both
sides under 0.3 s is not reported.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import speed_tables as tables
import speed_work as work
from measuring import HONESTFIT, Timing, time_command, time_function

HERE = Path(__file__).parent
PEER = sys.executable, HERE / "speed_peers.py"
OTHER_SCRIPTS = {"lasso.py": {"OMP_NUM_THREADS": "1"}, "reading.py": {}, "growth.py": {}}
TOO_SHORT_TO_MATTER = 0.3


class Job(NamedTuple):
    name: str
    peer: str
    run: Callable[[], tuple[Timing, Timing]]  # our timing, and the peer's
    target: float = 2.0  # the speed-up to reach


def both(setup, *arguments):
    return lambda: (time_function(setup, True, *arguments), time_function(setup, False, *arguments))


@cache
def compile_loops(source=None):
    time_function(work.compile_loops, source)


@cache
def time_audit(table, source=None, **options):
    compile_loops(source)
    return time_function(work.audit, table, options, source)


def against_release(table, **options):
    source = str(Path(os.environ["HONESTFIT_OLD_SOURCE"]).resolve())
    return time_audit(table, **options), time_audit(table, source)


def against_nested_folds(table):
    """The peer can take many minutes, so it is stopped once it is well behind."""
    ours = time_audit(table)
    return ours, time_function(work.peer_audit, table, ours.answer, max(8, 2.5 * ours.seconds))


def commands(ours, theirs, answer=None):
    """Time two commands. `answer` finds a score in our JSON, and the peer prints its own last."""
    own, peer = time_command(HONESTFIT, *ours), time_command(*theirs)
    if answer is None:
        return replace(own, answer=None), replace(peer, answer=None)
    own_score, peer_score = answer(json.loads(own.answer)), float(peer.answer.split()[-1])
    return replace(own, answer=own_score), replace(peer, answer=peer_score)


def last_loo(result):
    return result["ladder"][-1]["loo"]["r2"]


def target_jobs(scale):
    real = tables.real_tables(scale)
    generated = tables.Generated((tables.scaled(100_000, scale), 10, (8,)))
    for name, table in (real | {"generated": generated}).items():
        default, quick = (
            partial(against_release, table),
            partial(against_release, table, quick=True),
        )
        slowdown = 4 if name in ("California", "generated") else 2  # more from 10,000 rows up
        yield Job(f"default audit, {name}", "0.1.0", default, 1 / slowdown)
        yield Job(f"quick audit, {name}", "0.1.0", quick, 3 if name == "house prices" else 1.5)
    rows = tables.scaled(1_117_957, scale)
    tall = both(work.ladder_of_arrays, tables.flood, (rows,), 2)
    yield Job(f"large ladder, {rows:,} × 20, order 2", "RidgeCV", tall, 5)
    rows = tables.scaled(2000, scale)
    wide = both(work.ladder_of_arrays, tables.gaussian, (rows, 30), 4)
    yield Job(f"large ladder, {rows:,} × 30, order 4", "RidgeCV", wide, 10)
    calls = max(5, round(300 * scale))
    for maker in ("audit", "InteractionBlend"):
        timing = both(work.predict_one_row, maker, real["insurance"], calls)
        yield Job(f"one row predicted {calls} times, {maker}", "encoder and trees", timing)


def real_jobs(folder, scale):
    real = tables.real_tables(scale)
    for name, table in real.items():
        yield Job(f"audit, {name}", "nested folds", partial(against_nested_folds, table))
    lesson = "ladder", tables.BOSTON, "--target", "medv", "--split", "split"
    in_r = "Rscript", HERE / "ladder.R", tables.BOSTON
    yield Job("CLI ladder, the lesson", "R", partial(commands, lesson, in_r))
    yield Job("CLI audit, Boston", "nested folds", partial(command_audit, real["Boston"], folder))
    yield Job("report, Boston", "matplotlib", both(work.report, real["Boston"], folder / "r.html"))
    yield Job("simulate", "numpy", both(work.simulate, tables.scaled(400, scale)))


def command_audit(table, folder):
    path, ours = table.write(folder), time_audit(table).answer
    own = "audit", path, "--target", table.target, "--json"
    peer = *PEER, "audit", path, table.target, max(ours.rungs), ours.lasso_order
    return commands(own, peer, lambda result: result["recommended"]["r2"])


def command_job(job, table, folder):
    path, out = table.write(folder), folder / "out.csv"
    ladder, peer = ("ladder", path, "--target", "y", "--json"), (*PEER, job, path, "y")
    if job == "ladder":
        return commands((*ladder, "--order", 2), (*peer, 2), last_loo)
    if job == "formula":
        own = *ladder, "--order", 1, "--formula", work.FORMULA
        return commands(own, (*peer, work.FORMULA), lambda r: r["formulas"][0]["loo"]["r2"])
    if job == "score":
        own = "score", path, "--truth", "y", "--pred", "x0", "--json"
        return commands(own, (*peer, "x0"), lambda r: r["scores"]["x0"]["r2"])
    model = folder / "saved.model"
    time_command(HONESTFIT, "audit", path, "--target", "y", "--quick", "--save", model, most=1)
    return commands(("predict", model, path, "-o", out), (*peer, out))


def shape_jobs(folder, seed, scale):
    for kind, shape in tables.shapes(seed, scale).items():
        table, size = tables.Generated(shape), f"{kind} ({shape[0]:,} × {shape[1] + len(shape[2])})"
        yield Job(f"audit, {size}", "nested folds", partial(against_nested_folds, table))
        for name in ("Lasso", "Prior", "Blend"):
            timing = both(work.estimator, name, "fit", shape)
            yield Job(f"{name}.fit, {size}", "scikit-learn", timing)
        if kind in ("usual", "tall"):
            for job in ("ladder", "formula", "score", "predict"):
                peer = "statsmodels" if job == "formula" else "scikit-learn"
                yield Job(f"CLI {job}, {size}", peer, partial(command_job, job, table, folder))
        if kind == "tall":  # on the other shapes, these take both sides under 0.3 s
            yield Job(f"ladder, {size}", "RidgeCV", both(work.ladder, table))
            yield Job(f"formula, {size}", "statsmodels", both(work.formula, table))
            for name, step in (("Ridge", "fit"), ("Prior", "predict"), ("Blend", "predict")):
                timing = both(work.estimator, name, step, shape)
                yield Job(f"{name}.{step}, {size}", "scikit-learn", timing)
            for name, penalty in (("Ridge", 1.0), ("Lasso", 0.05)):
                timing = both(work.estimator, name, "fit", shape, penalty)
                yield Job(f"{name}.fit at a given penalty, {size}", "scikit-learn", timing)


def line(job, ours, peer):
    ratio = peer.seconds / ours.seconds
    scores = [getattr(timing.answer, "r2", timing.answer) for timing in (ours, peer)]
    stopped = scores[1] == np.inf
    cells = [
        job.name,
        job.peer,
        f"{'over ' if stopped else ''}**{ratio:.3g}×**",
        f"{job.target:g}×, {'met' if ratio >= job.target else 'missed'}",
        f"{ours.seconds:.3g} / {peer.seconds:.3g}",
        f"{ours.megabytes:,.0f} / {peer.megabytes:,.0f}",
        " / ".join(f"{each:.4g}" for each in scores if each is not None).replace("inf", "stopped"),
    ]
    return f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", nargs="+", default=[""], help="groups, or words of jobs' names")
    parser.add_argument("--seed", type=int, default=0, help="draws the tables' shapes")
    parser.add_argument("--scale", type=float, default=1.0, help="the share of rows, for a trial")
    options = parser.parse_args()

    def wanted(group, name):
        return any(word == group or word in name for word in options.only)

    print("| job | peer | speed-up | target | seconds, ours / peer | peak MB | answers |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        groups = {
            "targets": target_jobs(options.scale),
            "real": real_jobs(Path(folder), options.scale),
            "shapes": shape_jobs(Path(folder), options.seed, options.scale),
        }
        for job in (job for group in groups for job in groups[group] if wanted(group, job.name)):
            ours, peer = job.run()
            if max(ours.seconds, peer.seconds) >= TOO_SHORT_TO_MATTER * options.scale:
                print(line(job, ours, peer), flush=True)
    for script, environment in OTHER_SCRIPTS.items():
        if wanted("scripts", script):
            print(f"\n{script}\n", flush=True)
            subprocess.run(
                [sys.executable, HERE / script], env=os.environ | environment, check=True
            )


if __name__ == "__main__":
    main()
