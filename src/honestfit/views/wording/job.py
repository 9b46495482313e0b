"""What was read, what was left out, and what to check."""

from collections.abc import Iterable

from honestfit.results.audit import AuditResult
from honestfit.results.findings import Finding
from honestfit.results.ladder import LadderResult
from honestfit.views.elements import Element, Text
from honestfit.views.wording import names

_HOLDOUTS = {"test file": "from the test file", "random": "drawn at random", "latest": "the latest"}


def title(result: LadderResult) -> str:
    """Name the table and the target, and count the predictors and the rows."""
    rows, run = result.rows, result.run
    if rows.used == rows.read:
        used = f"{names.counted(rows.used, 'row')} (all used)"
    else:
        used = f"{rows.used:,} of {rows.read:,} rows"
    columns = names.counted(len(result.predictors), "column")
    return f"{run.table}: predicting {names.target(run)} from {columns}, {used}"


def row_use(result: LadderResult) -> str:
    """Describe any dropped rows, holdout, weights and rows that are held out together."""
    rows, run = result.rows, result.run
    said = []
    if dropped := [f"{count:,} ({cause})" for cause, count in rows.dropped.items() if count]:
        said.append(f"Rows dropped: {', '.join(dropped)}.")
    if rows.test:
        source = _HOLDOUTS.get(run.holdout or "", "as marked in the table")
        said.append(f"Fitted on {rows.train:,} rows and tested on {rows.test:,}, {source}.")
    if run.group:
        said.append(f"Rows that share a value of {names.given(run.group)} are held out together.")
    if run.relatives:
        sets = f", in {run.relatives.sets:,} sets" if run.relatives.sets else ""
        said.append(f"Related rows are held out together{sets}.")
    if run.time:
        said.append(
            f"Each held-out row is predicted from earlier rows only, by {names.given(run.time)}."
        )
    if run.folds:
        said.append(f"The folds are your own, from {names.given(run.folds)}.")
    elif run.scheme == "copies":
        said.append("Copies of a row are held out together.")
    if run.weights:
        said.append(f"Fits and scores are weighted by {names.given(run.weights)}.")
    return " ".join(said)


def reading(result: LadderResult) -> str:
    """Say briefly how the columns were read."""
    used = [column for column in result.columns if column.role == "predictor"]
    lists = {
        "as numbers": [c.name for c in used if c.kind == "number"],
        "as categories": [f"{c.name} ({c.levels})" for c in used if c.kind == "category"],
        "as dates": [c.name for c in used if c.kind == "date"],
    }
    said = [f"Read {how}: {names.listed(items, 6)}." for how, items in lists.items() if items]
    if isinstance(result, AuditResult):
        said += _derived(result)
    unused = [c for c in result.columns if c.role in ("dropped", "identifier", "constant")]
    if unused:
        said.append(f"Not used: {names.listed([f'{c.name} ({c.role})' for c in unused], 6)}.")
    return " ".join([*said, *map(names.sentence, result.run.reading)])


def _derived(result: AuditResult) -> list[str]:
    """Say which calendar parts the shrunk model was given, and which categories it pooled."""
    derived = {name: parts for each in result.candidates for name, parts in each.derived.items()}
    dates = [c.name for c in result.columns if c.name in derived and c.kind == "date"]
    said = [f"Calendar of {name}: {', '.join(derived[name])}." for name in dates[:2]]
    if dates[2:]:
        said.append(f"Also the calendar of {names.listed(dates[2:], 6)}.")
    if pooled := [name for name in derived if name not in dates]:
        said.append(f"Levels pooled: {names.listed(pooled, 6)}.")
    return said


def left_out(result: LadderResult) -> list[Element]:
    """Say what was not fitted, apart from rungs whose reason already stands under their table."""
    told = tuple(rung.reasons["train"] for rung in result.ladder if "train" in rung.reasons)
    lines = (line for line in result.run.left_out if not line.endswith(told))
    return [Text(names.sentence(line), "note") for line in lines]


def alarms(result: LadderResult) -> list[Element]:
    """Return the findings that are grave enough to go above the verdict."""
    return _items(finding for finding in result.findings if finding.severity == "alarm")


def checks(result: LadderResult) -> list[Element]:
    """Return the warnings and the notes, and a reminder to declare any groups or time order."""
    items = _items(each for each in _about_the_verdict(result) if each.severity != "alarm")
    run = result.run
    advised = any("--group" in (finding.fix or "") for finding in result.findings)
    if not (run.group or run.time or run.folds or run.relatives or run.about or advised):
        doubt = "If rows share a person or a site, add --group COL"
        if all(finding.code != "time_order" for finding in result.findings):
            doubt += "; if they run in time order, add --time COL"
        items.append(Text(doubt + ".", "note"))
    return items


def checks_heading(result: LadderResult) -> str:
    """Say how many things there are to check before the result is quoted."""
    severities = [finding.severity for finding in _about_the_verdict(result)]
    if warnings := severities.count("warning"):
        more = "more " if "alarm" in severities else ""
        things = f"One {more}thing" if warnings == 1 else f"{warnings} {more}things"
        return f"{things} to check before you quote this"
    if "alarm" in severities:
        return "Settle the alarm above before you quote this"
    return "No check raised a warning"


def about_other_rungs(result: LadderResult) -> list[Finding]:
    """Return the findings on the rank or leverage of rungs that an audit did not return."""
    if not isinstance(result, AuditResult):
        return []
    model = result.returned
    returned = [f"{rung.formula} " for rung in result.ladder if model.name == f"rung {rung.order}"]
    return [
        finding
        for finding in result.findings
        if finding.code in ("rank_deficient", "leverage_one")
        and not finding.message.startswith(tuple(returned))
    ]


def _about_the_verdict(result: LadderResult) -> list[Finding]:
    """Return the findings that bear on the verdict, the most severe first."""
    beside_the_ladder = about_other_rungs(result)
    return [finding for finding in result.findings if finding not in beside_the_ladder]


def _items(findings: Iterable[Finding]) -> list[Element]:
    return [Text(finding.message, finding.severity, finding.fix) for finding in findings]
