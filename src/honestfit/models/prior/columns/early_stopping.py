"""Stop the search early, and shrink further, when rows share groups or follow in time.

The marginal likelihood takes every row for fresh evidence, and so would keep too many blocks and
shrink them too little. Inner folds repeat the whole search, and their held-out rows settle both.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.splits.folds import Fold
from honestfit.features.rows import Rows
from honestfit.models.prior.columns.candidates import TermLibrary
from honestfit.models.prior.columns.model import block_model
from honestfit.models.prior.columns.passes import complete
from honestfit.models.prior.columns.search import MOST_ROUNDS, TermSearch, fit_side_by_side
from honestfit.models.prior.columns.stage import BlockFit, SampleFit
from honestfit.runtime.threads import map_list

_SHRINKAGES = (1.0, 8.0, 64.0, 512.0, 4096.0, 1e9)
_PATIENCE = 2  # rounds without a better held-out error
_UNCHECKED_ROUNDS = 3  # for a fold that cannot be divided, such as the first period


@dataclass(frozen=True, eq=False)
class EarlyStopping:
    rounds: int = MOST_ROUNDS
    shrinkage: float = 1.0  # multiplies every ratio of noise to prior variance
    grow: bool = True  # whether a scan of all rows may add blocks


def tune_early_stopping(
    rows: Rows, library: TermLibrary, folds: Sequence[Fold]
) -> list[EarlyStopping]:
    """Return, for each fold, how many rounds to search and how much more to shrink."""
    if rows.splits.scheme not in ("groups", "time"):
        return [EarlyStopping()] * len(folds)
    inner = [rows.splits.inner(fold) for fold in folds]
    searched = map_list(
        lambda own: _on_sample(rows, library, own),
        inner,
        "Checking inner folds",
        parallel=fit_side_by_side(library, rows.memory),
    )
    chosen = [stopping for stopping, _ in searched]
    if rows.small:
        return chosen
    tests = [fold for own in inner for fold in own]
    sample_fits = [sample_fit for _, own in searched for sample_fit in own]

    def held_out(k: int, stage: BlockFit) -> Floats:
        return _errors(rows, library, tests[k], stage)

    fixed = [replace(sample_fit, grow=False) for sample_fit in sample_fits]
    errors = np.array([complete(rows, library, own, held_out) for own in (fixed, sample_fits)])
    owner = np.repeat(np.arange(len(folds)), [len(own) for own in inner])
    for k in np.unique(owner):
        grow, shrinkage = _least(errors[:, owner == k].sum(axis=1))
        chosen[k] = replace(chosen[k], shrinkage=shrinkage, grow=bool(grow))
    return chosen


def _on_sample(
    rows: Rows, library: TermLibrary, inner: list[Fold]
) -> tuple[EarlyStopping, list[SampleFit]]:
    """Return the stopping point that suits the sample, and each inner fold's fit at that point."""
    if not inner:
        return EarlyStopping(rounds=_UNCHECKED_ROUNDS, grow=False), []
    searches = [TermSearch(rows, library, fold.train).stages() for fold in inner]
    latest: dict[int, tuple[Floats, SampleFit]] = {}
    errors, sample_fits = [], []
    for number in range(MOST_ROUNDS + 1):
        for k, (search, fold) in enumerate(zip(searches, inner, strict=True)):
            if (stage := next(search, None)) is not None:
                latest[k] = (
                    _errors(rows, library, fold, stage),
                    stage.sample_fit(library, fold.train),
                )
        errors.append(np.sum([error for error, _ in latest.values()], axis=0))
        sample_fits.append([sample_fit for _, sample_fit in latest.values()])
        rounds, shrinkage = _least(np.array(errors))
        if number - rounds >= _PATIENCE and errors[-1].min() >= errors[-2].min():
            break
    return EarlyStopping(rounds, shrinkage), sample_fits[rounds]


def _errors(rows: Rows, library: TermLibrary, fold: Fold, stage: BlockFit) -> Floats:
    """Return the log squared error on the sample's test rows, at each shrinkage.

    Logs are summed over folds, so that one fold that meets a change of regime cannot decide alone.
    """
    training, test = rows.sample.only(fold.train), rows.sample.only(fold.test)
    errors = []
    for shrinkage in _SHRINKAGES:
        coefficients = stage.normal.coefficients(shrinkage * stage.posterior.ratios)
        model = block_model(library, stage, coefficients, training, rows.target)
        errors.append(test.w @ (test.y - model.predict(test)) ** 2)
    return np.log(np.array(errors) + 1e-300)


def _least(errors: Floats) -> tuple[int, float]:
    """Return the first round, and its shrinkage, that has the least error up to rounding."""
    row, column = np.argwhere(errors <= errors.min() + 1e-9)[0]
    return int(row), _SHRINKAGES[column]
