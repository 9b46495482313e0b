"""The work that speed.py times. Each function builds its inputs, warms up, and returns the work.

They run in fresh processes, and import honestfit themselves so that another release can stand in.
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import speed_peers as peers
import speed_tables as tables

FORMULA = "y ~ x0 + x1 * x2 + I(x0**2)"
WARM_UP_ROWS = 60


@dataclass(frozen=True)
class Audited:
    """An audit's headline, and what it compared, so that its peer can be given the same work."""

    r2: float
    rungs: tuple[int, ...]
    lasso_order: int | None


def honestfit(source=None):
    """Import the installed honestfit, or the one in another release's source folder."""
    if source is not None:
        sys.path.insert(0, source)
    import honestfit

    if source is not None and not Path(honestfit.__file__).is_relative_to(source):
        raise SystemExit(f"{source} holds no honestfit package. Name a release's src folder.")
    return honestfit


def compile_loops(source):
    """Fill numba's cache on disk for small and large tables, as a first day's use would."""
    hf = honestfit(source)
    for rows in (100, 2500):
        hf.audit(tables.table(rows, 3, (3,)), "y", order=2)
    return lambda: None


def audit(table, options, source=None):
    hf, frame = honestfit(source), table.load()
    hf.audit(tables.table(WARM_UP_ROWS, 3, (3,)).to_pandas(), "y", order=2)

    def work():
        result = hf.audit(frame, table.target, transform=table.transform, **options)
        rungs = tuple(each.order for each in result.candidates if each.kind == "rung")
        lasso = next((each.order for each in result.candidates if each.kind == "lasso"), None)
        return Audited(result.recommended.r2, rungs, lasso)

    return work


def peer_audit(table, ours, seconds):
    frame = table.load()
    if table.transform:
        frame[table.target] = np.log(frame[table.target])
    peers.audit(*tables.gaussian(WARM_UP_ROWS, 3), (1,), 1, np.inf)
    return lambda: peers.audit(
        *peers.encoded(frame, table.target), ours.rungs, ours.lasso_order, seconds
    )


def ladder_of_arrays(ours, make, shape, order):
    x, y = make(*shape)

    def work():
        if ours:
            return honestfit().ladder(x, y, order=order).rung(order).loo.r2
        return peers.ladder((x - x.mean(axis=0)) / x.std(axis=0, ddof=1), y, order)

    # The peer's first runs at full size mostly wait for the system to hand over its memory.
    for _ in range(2):
        work()
    return work


def ladder(ours, table):
    def work(frame):
        if ours:
            return honestfit().ladder(frame, "y", order=2).rung(2).loo.r2
        return peers.ladder(*peers.encoded(frame, "y"), 2)

    return _warmed(work, table.load())


def formula(ours, table):
    def work(frame):
        if ours:
            return honestfit().ladder(frame, "y", order=1, formula=FORMULA).formulas[0].loo.r2
        return peers.formula(frame, FORMULA)

    return _warmed(work, table.load())


def _warmed(work, frame):
    work(frame[:WARM_UP_ROWS])
    return lambda: work(frame)


def simulate(ours, runs):
    def work(runs=runs):
        if ours:
            return honestfit().simulate(runs=runs).best.unshrunk.new_mse.value
        return peers.simulate(runs)

    work(10)
    return work


def estimator(ours, name, step, shape, penalty=None):
    """Time `fit` or `predict`. The first fit is the warm-up, and gives the held-out R²."""
    rows, *columns = shape
    frame = tables.table(2 * rows, *columns).to_pandas()
    x, y = frame.drop(columns="y"), frame["y"]
    if ours:
        options = {} if penalty is None else {"penalty": penalty}
        model = getattr(honestfit(), f"Interaction{name}")(**options)
    elif name in ("Prior", "Blend"):
        model = peers.flexible(rows)
    else:
        model = getattr(peers, name.lower())(2, penalty)
    training, new = (x[:rows], y[:rows]), x[rows:]
    held_out = model.fit(*training).score(new, y[rows:])

    def work():
        model.fit(*training) if step == "fit" else model.predict(new)
        return held_out

    return work


def predict_one_row(ours, maker, table, calls):
    """Predict one row at a time, as a service would. The answer is R² on the rows predicted."""
    frame = table.load().sample(frac=1, random_state=0)
    x, y = frame.drop(columns=table.target), frame[table.target]
    training = x[calls:], y[calls:]
    if not ours:
        model = peers.boosted_trees().fit(*training)
    elif maker == "audit":
        model = honestfit().audit(*training).model
    else:
        model = getattr(honestfit(), maker)().fit(*training)
    rows, truth = [x[at : at + 1] for at in range(calls)], y[:calls].to_numpy()
    model.predict(rows[0])

    def work():
        predicted = np.concatenate([model.predict(row) for row in rows])
        return 1 - np.mean((truth - predicted) ** 2) / truth.var()

    return work


def report(ours, table, out):
    result = honestfit().audit(table.load(), table.target, quick=True)
    result.to_html(out)
    panels = out.read_text(encoding="utf-8").count("<svg")

    def work():
        result.to_html(out) if ours else peers.figures(panels, out)

    return work
