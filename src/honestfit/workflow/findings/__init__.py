"""What to check before quoting a result."""

from honestfit.results.findings import Finding
from honestfit.workflow.findings.cells import cell_findings
from honestfit.workflow.findings.columns import column_findings
from honestfit.workflow.findings.dependence import drift_findings, named_subjects, unnamed_subjects
from honestfit.workflow.findings.fits import fit_findings, verdict_findings
from honestfit.workflow.findings.leaks import leak_findings
from honestfit.workflow.findings.rows import row_findings
from honestfit.workflow.job import Job
from honestfit.workflow.rungs import Climb

__all__ = ["in_order", "ladder_findings", "unnamed_subjects", "verdict_findings"]


def ladder_findings(job: Job, ladder: Climb) -> list[Finding]:
    return [
        *leak_findings(job, ladder),
        *named_subjects(job, ladder),
        *drift_findings(job, ladder),
        *row_findings(job),
        *column_findings(job, ladder),
        *cell_findings(job),
        *fit_findings(ladder),
    ]


def in_order(findings: list[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda f: ("alarm", "warning", "note").index(f.severity)))
