"""What to check before quoting a result."""

from honestfit.evaluate.ladder_fit import LadderFit
from honestfit.features.prepare import Prepared
from honestfit.findings.columns import column_findings
from honestfit.findings.dependence import drift_findings, related_findings
from honestfit.findings.fits import fit_findings, verdict_findings
from honestfit.findings.leaks import leak_findings
from honestfit.findings.rows import row_findings
from honestfit.findings.targets import rare_level
from honestfit.findings.values import cell_findings
from honestfit.results.findings import Finding

__all__ = ["in_order", "ladder_findings", "verdict_findings"]


def ladder_findings(table: Prepared, ladder: LadderFit) -> list[Finding]:
    """Run every check that needs only the table and its ladder."""
    return [
        *leak_findings(table, ladder),
        *related_findings(table),
        *drift_findings(table, ladder),
        *row_findings(table),
        *rare_level(table.rows),
        *column_findings(table, ladder),
        *cell_findings(table),
        *fit_findings(ladder),
    ]


def in_order(findings: list[Finding]) -> tuple[Finding, ...]:
    """Sort findings from the most severe to the least."""
    return tuple(sorted(findings, key=lambda f: ("alarm", "warning", "note").index(f.severity)))
