"""What to check before quoting a result."""

from typing import get_args

from honestfit.evaluate.ladder_fit import LadderFit
from honestfit.features.prepare import Prepared
from honestfit.findings.columns import column_findings
from honestfit.findings.extremes import extreme_findings
from honestfit.findings.fits import fit_findings, verdict_findings
from honestfit.findings.leaks import leak_findings
from honestfit.findings.related_rows import drift_findings, related_findings
from honestfit.findings.rows import row_findings
from honestfit.findings.values import value_findings
from honestfit.results.findings import Finding, Severity

__all__ = ["in_order", "ladder_findings", "verdict_findings"]


def ladder_findings(table: Prepared, ladder: LadderFit) -> list[Finding]:
    """Run every check that needs only the table and its ladder."""
    return [
        *leak_findings(table, ladder),
        *related_findings(table),
        *drift_findings(table, ladder),
        *row_findings(table),
        *column_findings(table, ladder),
        *value_findings(table),
        *extreme_findings(table),
        *fit_findings(ladder),
    ]


def in_order(findings: list[Finding]) -> tuple[Finding, ...]:
    """Sort findings from the most severe to the least."""
    return tuple(sorted(findings, key=lambda finding: get_args(Severity).index(finding.severity)))
