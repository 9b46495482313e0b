"""The headline under the other view of the rows: as independent, or as a column's groups."""

from dataclasses import replace

from honestfit.data.roles import Roles
from honestfit.errors import InputError
from honestfit.features.prepare import prepare
from honestfit.options.commands import AuditOptions
from honestfit.results.audit import Estimate
from honestfit.results.relatives import NewGroups
from honestfit.workflow.audit.candidates import CandidateSpec
from honestfit.workflow.audit.fitted_candidates import FittedCandidates, fit_candidates
from honestfit.workflow.job import Job

# A difference in R² matters if it is over this share of the error, and shows in three decimals.
_SHARE_OF_ERROR, _LEAST_DIFFERENCE = 0.05, 0.002


def settle_relatives(
    fitted: FittedCandidates, options: AuditOptions, users_own: CandidateSpec | None
) -> tuple[FittedCandidates, float | None]:
    """Return the fits to report, and the R² of --independent if they hold relatives together.

    The candidates are fitted again on shuffled folds. If no shrunk one gains from that,
    the relatives are harmless, and those fits are reported. A model that the user asked for may be
    too stiff to gain, which proves nothing, so relatives then always stay together.
    """
    job = fitted.job
    if job.roles.relatives is None or job.roles.folds:
        return fitted, None
    ungrouped = replace(job.roles, relatives=None)
    mixed = fit_candidates(_split_anew(job, ungrouped, independent=True), options, users_own)
    if fitted.selection.asked_for or _any_inflated(mixed, fitted):
        return fitted, mixed.headline.r2
    if job.rows.splits.copies is not None:  # exact copies still belong together
        mixed = fit_candidates(_split_anew(job, ungrouped), options, users_own)
    return mixed, None


def new_groups(fitted: FittedCandidates, options: AuditOptions) -> NewGroups | None:
    """Return the headline that --group would give for a likely group, if it is notably lower."""
    job, group = fitted.job, fitted.job.prepared.likely_group
    if group is None or not group.correlation or job.roles.folds or job.roles.relatives:
        return None
    if fitted.selection.spec.kind == "estimator":  # a pipeline may refuse levels that are new
        return None
    if not options.formula:  # a formula may use the column, which then stays as under --keep
        job = replace(job, offered=tuple(each for each in job.offered if each.name != group.name))
    if not set(job.rows.encoding.layout.predictor_names) - {group.name}:
        return None
    if fitted.selection.spec.kind != "blend" and not fitted.selection.asked_for:
        # The blend has already lost once. The prior must keep its forms, which `quick` may change.
        is_plain = not fitted.comparison.fits.final["prior"].tuning.member_weights
        options = replace(options, trees=False, quick=options.quick or is_plain)
    try:
        roles = replace(job.roles, group=group.name)
        prepared = prepare(job.source, roles, job.offered, job.prepared.preparation)
        apart = fit_candidates(replace(job, prepared=prepared), options, None).headline
    except InputError:  # too few rows have a group
        return None
    if apart.r2 is None or not _is_inflated(fitted.headline, apart):
        return None
    return NewGroups(group.name, apart.r2, apart.r2_low, apart.r2_high)


def _split_anew(job: Job, roles: Roles, *, independent: bool = False) -> Job:
    """Return the job with its rows split under other roles. A table of test rows stays as it is."""
    before = job.prepared
    preparation = replace(before.preparation, independent=independent)
    prepared = prepare(job.source, roles, job.offered, preparation)
    if job.options.test is not None:
        census = replace(prepared.census, dropped=before.census.dropped)
        prepared = replace(prepared, test=before.test, test_rows=before.test_rows, census=census)
    return replace(job, prepared=prepared)


def _any_inflated(mixed: FittedCandidates, apart: FittedCandidates) -> bool:
    """Say whether shuffled folds inflate the headline, or the R² of any shrunk candidate."""
    shrunk = [spec.name for spec in mixed.specs if spec.kind in ("ridge", "prior", "blend")]
    return _is_inflated(mixed.headline, apart.headline) or any(
        _is_inflated(mixed.comparison.estimate(name), apart.comparison.estimate(name))
        for name in shrunk
        if name in apart.comparison.names
    )


def _is_inflated(mixed: Estimate, apart: Estimate) -> bool:
    """Say whether R² is notably higher with related rows `mixed` across folds than held `apart`."""
    if mixed.r2 is None or apart.r2 is None:
        return False
    return mixed.r2 - apart.r2 > max(_SHARE_OF_ERROR * (1 - mixed.r2), _LEAST_DIFFERENCE)
