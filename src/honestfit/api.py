"""The public functions.

Each imports its own workflow when it is called, so that a short job loads only what it uses.
"""

import os
from collections.abc import Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any

from honestfit.data.metric import METRICS
from honestfit.errors import InputError
from honestfit.options.checks import one_of, whole_number
from honestfit.options.commands import AuditOptions, LadderOptions
from honestfit.options.keywords import estimator_function, table_function
from honestfit.options.reading import ReadOptions
from honestfit.options.target import label
from honestfit.results.audit import AuditResult
from honestfit.results.ladder import LadderResult
from honestfit.results.scores import ScoreResult
from honestfit.results.simulation import SimulationResult
from honestfit.runtime.progress_bar import progress_on_terminal

if TYPE_CHECKING:
    from honestfit.models.fitted import FittedModel


@table_function(AuditOptions)
def audit(data: Any, target: Any = None, *, options: AuditOptions) -> AuditResult:
    """Say what R² to expect on new rows, and return a shrunk model that gets it.

    Parameters
    ----------
    data : path, frame or array of shape (rows, columns)
        A file, folder or glob; a pandas, polars, Arrow or Dask frame; or the predictors X.
    target : str or array of shape (rows,)
        The column to predict, or its values y.
    **options
        Those of `ladder`, and these.
        The choice: `metric` ("r2", "rmse", "mae" or "rmsle"), `use` (a candidate's name),
        `quick` (no blend, and one form of the prior), `trees`,
        and `with_rows` (the model may hold training rows).
        Files to write: `save`, `oof`, and `output` for the predictions of the table `predict`.

    Returns
    -------
    AuditResult
        `.recommended` has the headline, `.model` predicts, and `.findings` says what to check.
    """

    from honestfit.workflow.audit.run import run_audit
    from honestfit.workflow.opening import open_job

    with progress_on_terminal("audit"), closing(open_job(data, target, options)) as job:
        return run_audit(job, options)


@table_function(LadderOptions)
def ladder(data: Any, target: Any = None, *, options: LadderOptions) -> LadderResult:
    """Fit `y ~ .`, `y ~ .^2`, ... without shrinkage, and score each in and out of sample.

    Parameters
    ----------
    data, target
        As for `audit`.
    **options
        The command line's flags as keywords.
        Models: `order`, `formula`, `add`, `family`, `penalty`, `standardize`, `transform`, `seed`.
        Rows: `test` (a table, or a pair X, y), `split`, `test_size`, `repeats`, `rows`, `group`,
        `time`, `folds`, `weights` (each a column's name or an array), `missing`, `independent`.
        Columns: `drop`, `keep`, `categorical`.
        Reading: `sheet`, `na`, `decimal`, `memory`, `scheduler` and others.

    Returns
    -------
    LadderResult
        `.rung(k)` has the scores, `.coef`, `.se`, `.fitted`, `.residuals` and `.predict()`.
    """

    from honestfit.workflow.ladder.run import run_ladder
    from honestfit.workflow.opening import open_job

    with progress_on_terminal("ladder"), closing(open_job(data, target, options)) as job:
        return run_ladder(job)


@estimator_function(AuditOptions)
def audit_estimator(estimator: Any, X: Any, y: Any, *, options: AuditOptions) -> AuditResult:
    """Give your own regressor or binary classifier the verdict of `audit`, beside our models.

    Parameters
    ----------
    estimator : anything with `fit` and `predict`, such as a pipeline, search or ensemble
        Cloned and refitted whole in each fold, with any weights and groups. It is never changed.
        A classifier is scored on `predict_proba`.
    X : frame or array of shape (rows, columns)
        The estimator gets every column, free text included, except roles, ids and `drop`.
    y : array of shape (rows,), or the name of a column of X
    **options
        As for `audit`.

    Returns
    -------
    AuditResult
        `.recommended` and `.model` are your estimator's.
    """

    from honestfit.workflow.audit.estimator.run import audit_user_estimator

    with progress_on_terminal("audit_estimator"):
        return audit_user_estimator(estimator, X, y, options)


def score(
    *,
    truth: Any,
    pred: Any,
    data: Any = None,
    pred_data: Any = None,
    id: str | None = None,
    weights: Any = None,
    predictors: int | None = None,
    metric: str = "r2",
    positive: str | float | None = None,
    **reading: Any,
) -> ScoreResult:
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
    metric : {"r2", "rmse", "mae", "rmsle"}
        What ranks the predictions and measures their differences.
    positive : optional
        The value of a two-level truth whose probability was predicted.
    """
    from honestfit.workflow.score.arrays import score_arrays
    from honestfit.workflow.score.tables import score_tables

    loss = METRICS[one_of(*METRICS)("metric", metric)]
    level = None if positive is None else label("positive", positive)
    if predictors is not None:
        predictors = whole_number("predictors", predictors, 0)
    if data is None:
        for name, value in {"id": id, "pred_data": pred_data, **reading}.items():
            if value is not None:
                raise InputError(f"{name}= applies to tables. Give one as data=.")
        return score_arrays(truth, pred, weights, predictors, loss, level)

    names: Sequence[Any] = pred if isinstance(pred, list | tuple) else [pred]
    if not names or not all(isinstance(name, str) for name in (truth, *names)):
        raise InputError("With data=, give truth and pred as the names of columns.")
    tables = [data] if pred_data is None else [data, pred_data]
    options = ReadOptions.from_keywords(reading)
    with progress_on_terminal("score"):
        return score_tables(
            tables, truth, list(names), id, weights, predictors, loss, level, options
        )


def demo() -> AuditResult:
    """Run the Boston lesson, in which R² rises to 1 while prediction collapses, and its cure."""

    from honestfit.workflow.demo import run_demo

    with progress_on_terminal("demo"):
        return run_demo()


def simulate(
    *,
    rows: int = 50,
    signals: int | None = None,
    noise: float = 1.0,
    runs: int = 400,
    seed: int = 0,
) -> SimulationResult:
    """Measure bias², variance and optimism as p/n grows through 1, beside the theory.

    Parameters
    ----------
    rows : int
        Training rows in each simulated table.
    signals : int, optional
        Predictors that share the signal, whose variance is 1. The others are pure noise. By
        default there is one for every five rows.
    noise : float
        The variance of the noise.
    runs : int
        Tables to simulate.
    """

    from honestfit.workflow.simulate import run_simulation

    rows = whole_number("rows", rows, 8)
    if not (isinstance(noise, int | float) and 0 < noise < 1e12):
        raise InputError(f"--noise must be a variance above 0, not {noise!r}.")
    signals = whole_number("signals", rows // 5 if signals is None else signals, 1, 2 * rows)
    runs = whole_number("runs", runs, 10, 100_000)
    with progress_on_terminal("simulate"):
        return run_simulation(rows, signals, float(noise), runs, whole_number("seed", seed, 0))


def load(path: str | os.PathLike[str]) -> "FittedModel":
    """Open a model that `audit` saved. The file is JSON and arrays, and nothing in it is run."""

    from honestfit.models.fitted import FittedModel

    return FittedModel.load(path)
