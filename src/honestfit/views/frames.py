"""Each result's main table, unrounded, as a polars frame."""

from collections.abc import Iterable
from dataclasses import fields

import polars as pl

from honestfit.results.audit import AuditResult, Candidate
from honestfit.results.display import Result
from honestfit.results.ladder import LadderResult, Rung
from honestfit.results.scores import IntervalScores, ScoreResult, Scores
from honestfit.results.simulation import SimulationResult
from honestfit.runtime.forking import require_polars
from honestfit.views.wording import names, simulation

_Row = dict[str, object]
_MEASURES = ("r2", "cor2", "rmse", "mae")


def to_frame(result: Result) -> pl.DataFrame:
    """Return a result's main table, unrounded, as a polars frame."""
    require_polars()
    frame = pl.DataFrame(_rows(result), infer_schema_length=None)
    # A score that is undefined on every row is still a column of numbers.
    return frame.cast({pl.Null: pl.Float64})


def _rows(result: Result) -> list[_Row]:
    if isinstance(result, AuditResult):
        return [_candidate(result, candidate) for candidate in result.candidates]
    if isinstance(result, LadderResult):
        return [_rung(result, rung) for rung in result.ladder]
    if isinstance(result, ScoreResult):
        return [_prediction(name, scores) for name, scores in result.scores.items()]
    assert isinstance(result, SimulationResult)
    return [
        {"p": size.p, "p_over_n": size.p_over_n, "fit": fit, "measure": name}
        | _pick(getattr(size, fit)[name], ("value", "se", "theory"))
        for size in result.sizes
        for fit in ("unshrunk", "shrunk")
        for name in simulation.MEASURES
    ]


def _prediction(name: str, scores: IntervalScores) -> _Row:
    unused = ("r2_train_mean", "scale", "original", "reasons", "loss")
    shown = [field.name for field in fields(scores) if field.name not in unused]
    row = {"name": name, **_pick(scores, shown)}
    if (loss := scores.loss) is not None:
        row |= {f"{loss.metric}_low": loss.low, f"{loss.metric}_high": loss.high}
    return row


def _rung(result: LadderResult, rung: Rung) -> _Row:
    row = _pick(rung, ("order", "formula", "n_coefficients", "p_over_n", "rank", "penalty"))
    if result.ladder[-1].n_coefficients >= 2**63:  # too many for a column of integers
        row["n_coefficients"] = float(rung.n_coefficients)
    row |= _scores(result, train=rung.train, loo=rung.loo, test=rung.test)
    return row | _pick(rung, (*names.CRITERIA, "waic_se"))


def _candidate(result: AuditResult, candidate: Candidate) -> _Row:
    row = _pick(candidate, ("name", "label"))
    row["recommended"] = candidate.name == result.recommended.name
    row |= _scores(result, train=candidate.train, cv=candidate.cv, test=candidate.test)
    versus = _pick(candidate.versus_recommended, ("difference", "low", "high", "tie", "outcome"))
    renamed = {"low": "difference_low", "high": "difference_high"}
    return row | {renamed.get(name, name): value for name, value in versus.items()}


def _scores(result: LadderResult, **parts: Scores | None) -> _Row:
    row: _Row = {"scale": result.run.scale}
    for part, scores in parts.items():
        row |= {f"{part}_{name}": value for name, value in _pick(scores, _MEASURES).items()}
        if result.run.scale != "original":
            original = _pick(scores.original if scores else None, _MEASURES)
            row |= {f"{part}_{name}_original": value for name, value in original.items()}
    return row


def _pick(owner: object, attributes: Iterable[str]) -> _Row:
    return {name: None if owner is None else getattr(owner, name) for name in attributes}
