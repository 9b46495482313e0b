"""Running a parsed command."""

import json
import os
import sys
from typing import Any

from honestfit import api
from honestfit.options.commands import PredictOptions
from honestfit.options.prediction import PredictionOptions
from honestfit.options.reading import ReadOptions
from honestfit.results.audit import AuditResult
from honestfit.results.display import Result
from honestfit.runtime import progress
from honestfit.runtime.files import check_outputs
from honestfit.runtime.progress_bar import shown_progress
from honestfit.views.terminal import show
from honestfit.views.text import plain_text


def run(options: dict[str, Any]) -> None:
    """Run the command that `options` names, write its files and print its result."""
    command = options.pop("command")
    check_outputs(options)
    if command == "predict":
        _predict(options)
        return
    as_json, report = options.pop("json", False), options.pop("report", None)
    folder, figure_format = options.pop("figures", None), options.pop("figure_format", "png")
    with shown_progress(command):
        result: Result = getattr(api, command)(**options)
        if report is not None:
            with progress.stage("Writing the report"):
                result.to_html(report)
        if folder is not None:
            from honestfit.views.plotting import save_figures

            with progress.stage("Drawing figures"):
                save_figures(result, os.path.expanduser(folder), figure_format)
        fields = result.to_dict() if as_json else None  # its curves are computed only now
    if as_json:
        print(json.dumps(fields, indent=2, allow_nan=False), flush=True)
    else:
        show(result, hints=report is None and "save" not in options)
    if isinstance(result, AuditResult) and "save" in options:
        contents = "It holds no training rows."
        if result.model.contains_rows:
            contents = "It contains the training rows, so share it only as you would the data."
        _say(f"Saved {options['save']}. {contents}")
    if "predict" in options:
        _say(f"Wrote the predictions to {options['output']}.")


def _predict(options: dict[str, Any]) -> None:
    """Write the predictions, and then say which rows were skipped or are unfamiliar."""
    from honestfit.workflow.predict import NewRows, write_predictions

    model, data = api.load(options.pop("model")), options.pop("data")
    given = PredictOptions.from_keywords(options)
    with shown_progress("predict", enabled=given.output is not None or not sys.stdout.isatty()):
        rows = NewRows.open(model.preprocessor, data, ReadOptions.taken_from(given), given.id)
        notes, findings = write_predictions(model, rows, PredictionOptions.taken_from(given))
    for note in notes:
        _say(note)
    for finding in findings:
        examples = ", ".join(map(str, finding.rows[:5]))
        _say(f"{finding.code}: {finding.message} First rows: {examples}; --flags marks them all.")


def _say(message: str) -> None:
    print(plain_text(message), file=sys.stderr)
