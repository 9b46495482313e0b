"""A cross-validated lasso from raw predictors, against glmnet, adelie and scikit-learn.

    OMP_NUM_THREADS=1 HONESTFIT_ADELIE_PYTHON=/path/to/python python benchmarks/lasso.py

Every solver uses five folds and the penalties that honestfit visited. A peer gets the loosest
tolerance at which its objective is within 1e-6 of honestfit's at the chosen penalty. Times are
CPU seconds, with building the design and without start-up. Needs Rscript with glmnet.
"""

import math
import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from importlib.resources import files
from pathlib import Path

import numpy as np
import polars as pl

import honestfit as hf

HERE = Path(__file__).parent
EQUAL = 1e-6
REPEATS, SECONDS_WORTH_REPEATING = 3, 1.5
# A peer's process is stopped at the limit. Starting up and reading take less than the allowance.
CPU_LIMIT, START_UP = 25, 5


def boston():
    table = pl.read_csv(files("honestfit") / "datasets/boston.csv", infer_schema_length=None)
    table = table[np.random.default_rng(0).permutation(len(table))]  # peers cut folds in order
    return table.drop("medv", "split").to_numpy(), table["medv"].to_numpy()


def simulated(rows, predictors):
    """Five main effects, two pairs and a triple, with unit noise."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(predictors, rows))
    y = x[:5].sum(axis=0) + x[0] * x[1] + x[2] * x[3] + x[0] * x[4] * x[5] + rng.normal(size=rows)
    return np.ascontiguousarray(x.T), y


def peers():
    """Each peer's command, and the powers of ten to try as its tolerance."""
    script = HERE / "lasso_peers.py"
    adelie = os.environ.get("HONESTFIT_ADELIE_PYTHON")
    if not adelie:
        sys.exit("Set HONESTFIT_ADELIE_PYTHON to a Python that has adelie (it needs numpy < 2).")
    return {
        "glmnet": (["Rscript", HERE / "lasso.R"], range(7, 17)),
        "adelie": ([adelie, script, "adelie"], range(7, 17)),
        "scikit-learn": ([sys.executable, script, "scikit-learn"], range(3, 13)),
    }


def least_time(measure):
    times = [measure()]
    while len(times) < REPEATS and times[0] < SECONDS_WORTH_REPEATING:
        times.append(measure())
    return min(times)


def time_ours(x, y, order):
    start = time.process_time()
    hf.InteractionLasso(order=order).fit(x, y)
    return time.process_time() - start


def limit_cpu():
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_LIMIT, CPU_LIMIT))


def shown(seconds):
    return f"{seconds:.2f}" if seconds < math.inf else f"over {CPU_LIMIT - START_UP}"


def time_peer(command, powers, folder, order, grid, chosen, objective):
    def run(power, job, penalties):
        penalties.tofile(Path(folder, "grid"))
        arguments = [*command, folder, str(order), f"1e-{power}", job]
        done = subprocess.run(arguments, stdout=subprocess.PIPE, text=True, preexec_fn=limit_cpu)
        if job == "cv" and done.returncode == -signal.SIGKILL:
            return math.inf
        done.check_returncode()
        return float(done.stdout.split()[-1])

    for power in powers:
        excess = run(power, "path", grid[: chosen + 1]) / objective - 1
        if excess < -EQUAL:
            sys.exit(f"{command} found a lower objective than honestfit, by {-excess:.1e}.")
        if excess <= EQUAL:
            return least_time(lambda power=power: run(power, "cv", grid)), power
    sys.exit(f"{command} did not reach the objective at any tolerance.")


def compare(name, x, y, order):
    model = hf.InteractionLasso(order=order).fit(x, y)
    size = sum(map(abs, model.terms_.values()))
    objective = np.mean((y - model.predict(x)) ** 2) / 2 + model.penalty_ * size
    grid = np.asarray(model.penalties_)
    chosen = list(grid).index(model.penalty_)
    ours = least_time(lambda: time_ours(x, y, order))
    with tempfile.TemporaryDirectory() as folder:
        for file, values in {"x": x, "y": y}.items():
            np.asarray(values, dtype=np.float64).tofile(Path(folder, file))
        theirs = [
            time_peer(*peer, folder, order, grid, chosen, objective) for peer in peers().values()
        ]
    cells = [f"{shown(seconds)} (1e-{power})" for seconds, power in theirs]
    fastest = min(theirs)[0]
    speedup = f"{fastest / ours:.1f}×"
    if fastest == math.inf:
        speedup = f"over {(CPU_LIMIT - START_UP) / ours:.0f}×"
    row = [f"{name}, order {order}", str(len(model.penalties_)), f"{ours:.2f}", *cells, speedup]
    print("|", " | ".join(row), "|", flush=True)


def main():
    print("| table | penalties | honestfit |", " | ".join(peers()), "| against the fastest |")
    print("|---" * 7 + "|")
    compare("Boston", *boston(), 5)
    compare("1,000 × 30", *simulated(1_000, 30), 3)
    compare("100,000 × 20", *simulated(100_000, 20), 2)


if __name__ == "__main__":
    main()
