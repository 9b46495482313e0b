"""The Boston lesson by its published recipe, and then its cure."""

from dataclasses import replace
from importlib.resources import files

import numpy as np

from honestfit.options.commands import AuditOptions
from honestfit.results.audit import AuditResult
from honestfit.workflow.audit.run import run_audit
from honestfit.workflow.opening import open_job

_ABOUT = (
    "House values in 506 Boston census tracts, from Harrison and Rubinfeld (1978). The black "
    "column rests on a widely criticised assumption about racial segregation, and is kept only "
    "to reproduce the published lesson.",
    "The lesson's recipe: predictors scaled on all 506 rows, a stored half-and-half split, and a "
    "penalty of 0.001 on every rung.",
)


def run_demo() -> AuditResult:
    """Audit the Boston table with the published lesson's scaling, split and penalty."""
    options = AuditOptions(order=5, penalty=0.001, split="split")
    job = open_job(str(files("honestfit") / "datasets/boston.csv"), "medv", options)
    # The recipe lives in the encoding, so that the returned model takes the table's own units.
    rows = job.rows
    names = rows.encoding.layout.names
    everything = np.hstack([batch.numbers(names) for batch in job.source.batches(names)])
    scaled = replace(rows.encoding, mean=everything.mean(axis=1), sd=everything.std(axis=1, ddof=1))
    prepared = replace(job.prepared, rows=replace(rows, encoding=scaled))
    result = run_audit(replace(job, prepared=prepared), options)
    return replace(result, run=replace(result.run, command="honestfit demo", about=_ABOUT))
