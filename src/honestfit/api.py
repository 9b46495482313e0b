"""The public functions. Each imports what it needs when it is called."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from honestfit.errors import InputError

if TYPE_CHECKING:
    from honestfit.models.predictor import Predictor
    from honestfit.results.audit import AuditResult
    from honestfit.results.ladder import LadderResult
    from honestfit.results.scores import ScoreResult
    from honestfit.results.simulation import SimulationResult
    from honestfit.workflow.job import Job


def _job(command: str, data: Any, target: Any, options: dict[str, Any]) -> "Job":
    from honestfit.runtime.files import check_outputs
    from honestfit.workflow.opening import open_job
    from honestfit.workflow.settings import parse_options

    settings, reading = parse_options(options, command)
    check_outputs({**options, "data": data})
    return open_job(command, data, target, settings, reading)


def audit(data: Any, target: Any = None, **options: Any) -> "AuditResult":
    """Say what R² to expect on new rows, and return a shrunk model that gets it.

    Parameters
    ----------
    data : path, frame or array of shape (rows, columns)
        A file, folder or glob; a pandas, polars, Arrow or Dask frame; or the predictors X.
    target : str or array of shape (rows,)
        The column to predict, or its values y.
    **options
        Those of `ladder`, and: `save` and `oof` (paths to write), `metric` ("r2", "rmse", "mae"
        or "rmsle"), and `trees=False` to leave out the boosted-tree yardstick.

    Returns
    -------
    AuditResult
        `.recommended` has the headline, `.model` predicts, and `.findings` says what to check.
    """
    from honestfit.workflow.audit import run_audit

    return run_audit(_job("audit", data, target, options))


def ladder(data: Any, target: Any = None, **options: Any) -> "LadderResult":
    """Fit `y ~ .`, `y ~ .^2`, ... without shrinkage, and score each in and out of sample.

    Parameters
    ----------
    data, target
        As for `audit`.
    **options
        The command line's flags as keywords.
        Models: `order`, `formula`, `penalty`, `standardize`, `transform`, `seed`.
        Rows: `test` (a table, or a pair X, y), `split`, `test_size`, `repeats`, `rows`, `group`,
        `time`, `weights` (each a column's name or an array), `missing`.
        Columns: `drop`, `keep`, `categorical`.
        Reading: `sheet`, `na`, `decimal`, `memory`, `scheduler` and others.

    Returns
    -------
    LadderResult
        `.rung(k)` has the scores, `.coef`, `.se`, `.fitted`, `.residuals` and `.predict()`.
    """
    from honestfit.workflow.ladder import run_ladder

    return run_ladder(_job("ladder", data, target, options))


def audit_estimator(estimator: Any, X: Any, y: Any, **options: Any) -> "AuditResult":
    """Give a scikit-learn regressor or pipeline the verdict of `audit`, beside our own models.

    Parameters
    ----------
    estimator : scikit-learn regressor
        Cloned and refitted whole in each fold. It is never changed.
    X : frame or array of shape (rows, columns)
    y : array of shape (rows,), or the name of a column of X
    **options
        As for `audit`.

    Returns
    -------
    AuditResult
        `.recommended` and `.model` are your estimator's.
    """
    from honestfit.workflow.guest import audit_guest, check_estimator_input

    check_estimator_input(estimator, X, options.get("save"), options.get("test"))
    return audit_guest(_job("audit", X, y, options), estimator, X)


def score(
    *,
    truth: Any,
    pred: Any,
    data: Any = None,
    pred_data: Any = None,
    id: str | None = None,
    weights: Any = None,
    predictors: int | None = None,
    **reading: Any,
) -> "ScoreResult":
    """Score predictions, with an interval for R² and paired differences between several.

    Parameters
    ----------
    truth : array of shape (rows,), or a column of `data`
    pred : array of shape (rows,), a dict or frame of them, or columns of `data`
        pandas Series are matched to `truth` by their index.
    data, pred_data : path or frame, optional
        The table that holds the columns, and a second one that holds the predictions.
    id : str, optional
        The column that matches the rows of the two tables.
    weights : array of shape (rows,), or a column of `data`, optional
    predictors : int, optional
        How many the model has, for adjusted R².
    """
    if predictors is not None:
        from honestfit.workflow.settings import whole_number

        predictors = whole_number("predictors", predictors, 0)
    if data is None:
        from honestfit.workflow.score_arrays import score_arrays

        if reading or id is not None or pred_data is not None:
            raise InputError(f"{next(iter(reading), 'id')}= applies to tables. Give one as data=.")
        return score_arrays(truth, pred, weights, predictors)
    from honestfit.tables.options import reading_options
    from honestfit.workflow.score_tables import score_tables

    names: Sequence[Any] = pred if isinstance(pred, list | tuple) else [pred]
    if not names or not all(isinstance(name, str) for name in (truth, *names)):
        raise InputError("With data=, give truth and pred as the names of columns.")
    tables = [data] if pred_data is None else [data, pred_data]
    return score_tables(
        tables, truth, list(names), id, weights, predictors, reading_options(reading)
    )


def demo() -> "AuditResult":
    """The Boston lesson, in which R² rises to 1 while prediction collapses, and then its cure."""
    from honestfit.workflow.demo import run_demo

    return run_demo()


def simulate(
    *, rows: int = 50, signals: int = 4, noise: float = 1.0, runs: int = 400, seed: int = 0
) -> "SimulationResult":
    """Measure bias², variance and optimism as p/n grows through 1, beside the theory.

    Parameters
    ----------
    rows : int
        Training rows in each simulated table.
    signals : int
        Predictors that carry the signal, whose variance is 1. The others are pure noise.
    noise : float
        The variance of the noise.
    runs : int
        Tables to simulate.
    """
    from honestfit.workflow.settings import whole_number
    from honestfit.workflow.simulate import simulate

    rows = whole_number("rows", rows, 8)
    if not (isinstance(noise, int | float) and 0 < noise < 1e12):
        raise InputError(f"--noise must be a variance above 0, not {noise!r}.")
    signals, runs = (
        whole_number("signals", signals, 1, 2 * rows),
        whole_number("runs", runs, 10, 100_000),
    )
    return simulate(rows, signals, float(noise), runs, whole_number("seed", seed, 0))


def load(path: str | os.PathLike[str]) -> "Predictor":
    """Open a model that `audit` saved. The file is JSON and arrays, and nothing in it is run."""
    from honestfit.models.saving import load

    return load(path)
