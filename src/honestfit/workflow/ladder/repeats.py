"""The rungs' scores over fresh random splits, for --repeats."""

from dataclasses import replace

import numpy as np

from honestfit.errors import InputError
from honestfit.evaluate.scoring import Scorer
from honestfit.features.prepare import Prepared, prepare
from honestfit.models.base import Model
from honestfit.models.linear.kernel.routes import InaccurateError
from honestfit.models.linear.plan import RungPlan, plan
from honestfit.models.linear.rungs import solve_rungs
from honestfit.results.ladder import Band, RepeatedRung, Repeats
from honestfit.results.scores import Scores
from honestfit.runtime.threads import map_list
from honestfit.workflow.description import row_counts
from honestfit.workflow.job import Job
from honestfit.workflow.ladder.rungs import penalties_for


def repeat_splits(job: Job, steps: list[RungPlan]) -> Repeats | None:
    """Refit the rungs on fresh random splits, and return percentiles of their scores."""
    if not (splits := job.options.repeats):
        return None
    counts = row_counts(job)
    share = job.prepared.preparation.test_share or (counts.test / counts.used) or 0.5
    # A split column's rows are dealt afresh; a test file's are never touched.
    roles = replace(job.roles, split=None, folds=None)

    def once(index: int) -> dict[int, tuple[Scores, Scores]]:
        preparation = replace(
            job.prepared.preparation, test_share=share, seed=job.options.seed + 1 + index
        )
        keep = job.rows.encoding.layout.names
        columns = [column for column in job.offered if column.name in keep]
        try:
            prepared = prepare(job.source, roles, columns, replace(preparation, keep=keep))
        except InputError as error:
            raise InputError(
                f"--repeats holds out {share:.0%} of the rows. {error} Or leave out --repeats, or "
                "hold out fewer with --test-size."
            ) from None
        return _split_scores(job, steps, prepared)

    outcomes = map_list(once, range(splits), "Repeating the split", parallel=job.rows.small)
    winners = [_winner(found, job.rows.y_sd) for found in outcomes if found]
    rungs = []
    for step in steps:
        if pairs := [found[step.order] for found in outcomes if step.order in found]:
            train, test = (_bands([pair[side] for pair in pairs]) for side in (0, 1))
            rungs.append(RepeatedRung(step.order, winners.count(step.order), train, test))
    return Repeats(splits, share, tuple(rungs))


def _winner(found: dict[int, tuple[Scores, Scores]], y_sd: float) -> int:
    """Return the order with the least test error, or the lowest of those that tie to rounding."""
    least = min(test.rmse for _, test in found.values())
    return min(k for k, (_, test) in found.items() if test.rmse <= least + 1e-9 * (least + y_sd))


def _split_scores(
    job: Job, steps: list[RungPlan], prepared: Prepared
) -> dict[int, tuple[Scores, Scores]]:
    rows = prepared.rows
    own = plan(
        rows.n, rows.encoding.widths(), order=steps[-1].order, memory=rows.memory, held=rows.small
    )
    penalties = penalties_for(job, own, rows)
    models: dict[int, Model] = {
        order: solution.model(penalties[order])
        for order, solution in solve_rungs(rows, penalties, share=False).items()
        if not isinstance(solution, InaccurateError)
    }
    if prepared.test is None:
        return {}
    train, test = (
        Scorer.of(rows, 1, 0).run_models(stream, list(models.values()), "Scoring")
        for stream in (rows.stream, prepared.test)
    )
    return {order: (train.scores(j), test.scores(j)) for j, order in enumerate(models)}


def _bands(scores: list[Scores]) -> dict[str, Band]:
    bands = {}
    for name in ("r2", "rmse", "mae"):
        if values := [value for each in scores if (value := getattr(each, name)) is not None]:
            bands[name] = Band(*np.percentile(values, [10, 50, 90]).tolist())
    return bands
