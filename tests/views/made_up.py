"""Results built by hand, so that a test can state the numbers that a view must put into words."""

from dataclasses import fields, replace
from types import SimpleNamespace

import numpy as np
import polars as pl

from honestfit.results.audit import (
    AuditResult,
    Candidate,
    Estimate,
    LearningPoint,
    MoreRows,
    PenaltyPath,
    Recommended,
)
from honestfit.results.explanation import Effect, Importance, PairContrast, PairEffect
from honestfit.results.findings import Finding
from honestfit.results.formulas import Coefficient, FormulaFit
from honestfit.results.ladder import (
    Band,
    ColumnReading,
    LadderResult,
    RepeatedRung,
    Repeats,
    RowCounts,
    Run,
    Rung,
    Shrunk,
)
from honestfit.results.scores import Difference, IntervalScores, Points, ScoreResult, Scores
from honestfit.results.simulation import Measured, SimulatedFit, SimulatedSize, SimulationResult

ROWS = 100
SIZES = (7, 22, 142, 457, 763)
HOSTILE = (
    "</script></svg><img src=x onerror=alert(1)>",
    "$a_b^c$ \\input{x} 50% & #1 | *y* [z](w)",
    "=HYPERLINK(1) \x1b[31m[bold]red\u202e\nnext",
    "_價格 سعر मूल्य 🏠",
    "very_long_name_" * 12,
)


def scores(r2, log=False):
    mse = 4.0 if r2 is None else 4 * (1 - r2)
    cor2 = None if r2 is None else max(r2, 0.05)
    return Scores(
        n=ROWS,
        r2=r2,
        cor2=cor2,
        mse=mse,
        rmse=mse**0.5,
        mae=0.8 * mse**0.5,
        rss=mse * ROWS,
        tss=4.0 * ROWS,
        mean_error=0.01,
        scale_gap=None if r2 is None else cor2 - r2,
        bias_gap=None if r2 is None else 0.0,
        scale="log" if log else "original",
        original=scores(r2 - 0.111) if log else None,
        reasons={"r2": "the target is constant"} if r2 is None else {},
    )


def points(r2, rows=ROWS):
    truth, noise = np.random.default_rng(0).normal(size=(2, rows))
    return Points(10 + 2 * truth, 10 + 2 * truth + 2 * noise * (1 - (r2 or 0)) ** 0.5)


def difference(name, against, size, margin=0.03):
    return Difference(name, against, size, size - margin, size + margin, abs(size) < margin)


def rung(order, held, test=False, log=False, rows=ROWS):
    size = SIZES[order - 1]
    common = {"order": order, "formula": f"y ~ .^{order}", "n_coefficients": size}
    if held == "unfitted":
        return Rung(**common, p_over_n=size / ROWS, reasons={"train": "it would need 90 GB"})
    own = None if held is None else (0.7, 0.9, 0.9996, 0.99998, 1.0)[order - 1]
    parts = {"train": own, "loo": held, **({"test": held} if test else {})}
    penalties = np.geomspace(1e4, 1e-2, 30)
    exact = dict.fromkeys(("adj_r2", "aic", "bic", "log_bf"), 0.6 if size < ROWS else None)
    return Rung(
        **common,
        **exact,
        **{part: scores(r2, log) for part, r2 in parts.items()},
        p_over_n=size / ROWS,
        rank=min(size, ROWS),
        penalty=0.001 * (size > ROWS),
        loo_scheme="rows",
        log_evidence=-200.0 - order,
        waic=400.0 + order,
        reasons={name: "the fit has a coefficient per row" for name in exact if size > ROWS},
        points={part: points(r2, rows) for part, r2 in parts.items()},
        shrunk=Shrunk(
            10.0,
            scores(0.85, log),
            scores(0.75, log),
            None,
            penalties,
            1 + 0.02 * order * np.log(penalties / 10) ** 2,
        ),
    )


def ladder(
    held=(0.6, 0.7, -3.0, -27.8, -1.5e7),
    names=("age", "bmi"),
    target="price",
    test=False,
    log=False,
    rows=ROWS,
    **changes,
):
    """A ladder with these held-out R², each a number, None or "unfitted"."""
    rungs = tuple(rung(order, r2, test, log, rows) for order, r2 in enumerate(held, 1))
    scored = [each for each in rungs if each.loo and each.loo.r2 is not None]
    best = max(scored, key=lambda each: each.loo.r2).order if scored else None
    run = Run(
        f"{target}.csv",
        target,
        f"honestfit ladder t.csv --target {target}",
        0,
        "log" if log else "original",
        "rows",
        "random" if test else None,
        None,
        None,
        None,
        True,
        "0.1",
        ("rungs from columns",),
        (),
        (),
    )
    result = LadderResult(
        run=run,
        rows=RowCounts(ROWS * (1 + test), ROWS * (1 + test), ROWS, ROWS * test, {}),
        predictors=tuple(names),
        columns=tuple(ColumnReading(name, "number", "predictor", None, "") for name in names),
        ladder=rungs,
        picks={"loo": best, "test": best if test else None, "aic": best, "bic": 1},
        formulas=(),
        repeats=None,
        findings=(),
    )
    return replace(result, **changes)


def formula(names=("age", "bmi")):
    terms = [Coefficient(name, 256.857, 11.9, 12.1, 233.1, 280.6, 1e-9) for name in names]
    return FormulaFit(
        formula="y ~ " + " + ".join(names),
        n_coefficients=len(names) + 1,
        p_over_n=0.03,
        train=scores(0.65),
        loo=scores(0.61),
        r2=0.6,
        r2_low=0.5,
        r2_high=0.7,
        coefficients=(*terms, Coefficient("alias", 0.0, None, None, None, None, None)),
        differences=(difference("mine", "rung 1", -0.01),),
    )


def repeats(orders=5):
    def bands(r2):
        found = [scores(r2 + step) for step in (-0.1, 0, 0.01)]
        return {m: Band(*sorted(getattr(s, m) for s in found)) for m in ("r2", "rmse", "mae")}

    wins = (44, 56, 0, 0, 0)[:orders]
    rungs = (RepeatedRung(k, w, bands(0.9), bands(1.5 - k)) for k, w in enumerate(wins, 1))
    return Repeats(100, 0.5, tuple(rungs))


def audit(r2=0.8, names=("age", "bmi"), returned="prior", trees=0.79, **options):
    base = ladder(names=names, **options)
    log = base.run.scale == "log"
    penalties = np.geomspace(1, 1e-3, 20)
    path = PenaltyPath(
        penalties, 1 + penalties, {n: i + 1 - penalties for i, n in enumerate(names)}
    )
    kinds = {
        "mean": ("the mean", -0.01, {}),
        "rung 1": ("plain regression", r2 - 0.11, {}),
        "lasso": (
            "the lasso",
            r2 - 0.05,
            {"path": path, "penalty": 0.01, "terms": dict.fromkeys(names, 0.4)},
        ),
        returned: (
            "the prior",
            r2,
            {"order_variances": (0.5, 0.2), "noise_variance": 0.2},
        ),
        "trees": ("boosted trees", trees, {}),
    }
    candidates = tuple(
        Candidate(
            name=name,
            kind=name.split()[0],
            label=label,
            order=None,
            cv=scores(cv, log),
            train=scores(cv + 0.02, log),
            test=None,
            metric=cv,
            **extra,
            versus_recommended=None if name == returned else difference(name, returned, cv - r2),
        )
        for name, (label, cv, extra) in kinds.items()
    )
    at = np.linspace(0, 1, 9)
    effects = [Effect(name, at, at**2, at**2 - 0.1, at**2 + 0.1, at) for name in names[1:]]
    heights, shares = np.arange(len(names), dtype=float), np.full(len(names), 1 / len(names))
    levels = Effect(names[0], tuple(names), heights, heights - 0.1, heights + 0.1, shares)
    lines = tuple(PairEffect(names[0], dict.fromkeys(names, each)) for each in effects[:1])
    return AuditResult(
        **{field.name: getattr(base, field.name) for field in fields(base)},
        candidates=candidates,
        recommended=Recommended(
            name=returned,
            label=kinds[returned][0],
            r2=r2,
            r2_low=r2 - 0.05,
            r2_high=r2 + 0.04,
            test=scores(r2 - 0.02, log) if base.rows.test else None,
            scale=base.run.scale,
            original=Estimate(0.47, 0.4, 0.53) if log else None,
            optimism=0.0,
            usual=Estimate(r2, r2 - 0.02, r2 + 0.02),
            simpler_tie=None,
        ),
        metric="r2",
        folds=10,
        out_of_fold=pl.DataFrame,
        importance=tuple(
            Importance((name,), 0.5 / i, 0.4 / i, 0.6 / i) for i, name in enumerate(names, 1)
        ),
        stand_ins=(),
        pairs=(Importance(tuple(names[:2]), 0.1, 0.05, 0.15),) if len(names) > 1 else (),
        strongest_pair=PairContrast(names[1], "0", "1", names[0], {"p": 2.0, "q": 0.5})
        if len(names) > 1
        else None,
        more_rows=MoreRows(
            tuple(LearningPoint(n, r2 - 3 / n) for n in (22, 45, 90)),
            difference("all", "half", 0.04),
            3,
            900,
        ),
        curves=SimpleNamespace(
            effects=(levels, *effects), brief_effects=(levels,), pair_effects=lines
        ),
        points=points(r2, options.get("rows", ROWS)),
        model=None,
    )


def hostile():
    """An audit with awkward text wherever a user's text can appear."""
    findings = tuple(
        Finding("id_column", f"{n} is odd.", "warning", fix=f"--drop '{n[:50]}'") for n in HOSTILE
    )
    return audit(
        names=HOSTILE,
        target=" ".join(HOSTILE[:4]),
        findings=findings,
        formulas=(formula(HOSTILE),),
        test=True,
    )


def scored(**r2):
    r2 = r2 or {"forest": 0.8, "line": -0.4}
    every = {
        name: IntervalScores(
            **vars(scores(value)),
            r2_low=value and value - 0.1,
            r2_high=value and value + 0.05,
            adj_r2=None,
        )
        for name, value in r2.items()
    }
    first, *others = r2
    differences = tuple(difference(first, name, r2[first] - r2[name]) for name in others)
    drawn = {name: points(value) for name, value in r2.items()}
    return ScoreResult("price", every, differences, "position", 0, (), drawn)


def simulation():
    def fit(p, variance):
        own = max(0.0, 1 - p / 40)
        values = (own, 2 - own, 2 - 2 * own, 1.2 + variance, 0.2, variance, 1 - own / 3)
        return SimulatedFit(*(Measured(v, 0.01, v if p < 39 else None) for v in values))

    sizes = [
        SimulatedSize(p, p / 40, fit(p, p / (abs(40 - p) + 0.1)), fit(p, 0.3))
        for p in (2, 10, 30, 40, 80)
    ]
    return SimulationResult(40, 5, 1.0, 200, 0, tuple(sizes))


def every_kind():
    """One result of each kind and of each awkward shape, by name."""
    demo = audit(test=True)
    return {
        "ladder": ladder(test=True, repeats=repeats(), formulas=(formula(),)),
        "one rung": ladder((0.5,), names=("x",)),
        "unfitted": ladder((0.5, "unfitted"), names=[f"x{j}" for j in range(1200)]),
        "nothing fitted": ladder(("unfitted",)),
        "undefined": ladder((None, None)),
        "audit": audit(),
        "demo": replace(demo, run=replace(demo.run, about=("Data from a made-up source.",))),
        "log": audit(log=True, test=True),
        "hostile": hostile(),
        "score": scored(),
        "undefined score": scored(pred=None),
        "simulation": simulation(),
    }
