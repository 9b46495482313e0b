"""The commands and their flags. A flag that is not given is left out, so defaults stand once."""

import argparse
from typing import Any, NoReturn

from honestfit.errors import InputError
from honestfit.version import __version__


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


class _Once(argparse.Action):
    """For a column's role, where a second one would silently replace the first."""

    def __call__(self, parser: Any, namespace: Any, value: Any, flag: str | None = None) -> None:
        if getattr(namespace, self.dest, value) != value:
            parser.error(f"{flag} takes one column, but was given two")
        setattr(namespace, self.dest, value)


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="honestfit",
        description="The R2 you will really get. Start with: honestfit audit FILE --target Y",
    )
    parser.add_argument("--version", action="version", version=f"honestfit {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            help=purpose,
            description=purpose,
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
        )

    audit = command("audit", "the ladder, the shrunk models and a verdict")
    ladder = command("ladder", "the unshrunk ladder y ~ .^k alone")
    for each in (audit, ladder):
        _fitting(each)
    add = audit.add_argument_group("audit").add_argument
    add("--save", metavar="MODEL", help="write the recommended model")
    add("--oof", metavar="OUT.csv", help="write out-of-fold predictions")
    add("--metric", metavar="M", help="choose the model by r2 (default), rmse, mae or rmsle")
    add("--no-trees", dest="trees", action="store_false", help="skip the boosted-tree yardstick")

    predict = command("predict", "predictions from a saved model, as CSV")
    add = predict.add_argument
    add("model", metavar="MODEL", help="a file written by audit --save")
    add("data", metavar="FILE", help="the rows to predict")
    add("--id", action=_Once, metavar="COL", help="copy this column to the output")
    add("--interval", type=float, metavar="LEVEL", help="add bounds at this level, such as 0.9")
    add(
        "--flags", action="store_true", help="add columns that mark unseen levels and extrapolation"
    )
    add("-o", "--output", metavar="OUT.csv", help="write here instead of to standard output")

    score = command("score", "score predictions against the truth")
    add = score.add_argument
    add("data", metavar="FILE", help="holds the truth")
    add("pred_data", metavar="FILE2", nargs="?", help="holds the predictions, if FILE does not")
    add("--truth", action=_Once, metavar="COL", required=True, help="the true values")
    add("--pred", metavar="COL", required=True, action="append", help="predictions (repeatable)")
    add("--id", action=_Once, metavar="COL", help="matches the rows of two files")
    add("--weights", action=_Once, metavar="COL", help="multiplies each row's squared error")
    add("--predictors", type=int, metavar="K", help="the model's count of them, for adjusted R2")

    demo = command("demo", "the Boston lesson and its cure; needs no file")
    simulate = command("simulate", "bias, variance and optimism, against theory")
    add = simulate.add_argument
    add("--rows", type=int, metavar="N", help="training rows (default 50)")
    add("--signals", type=int, metavar="K", help="predictors that matter (default 4)")
    add("--noise", type=float, metavar="VAR", help="noise variance; the signal's is 1 (default 1)")
    add("--runs", type=int, metavar="N", help="tables to simulate (default 400)")
    add("--seed", type=int, metavar="N", help="default 0")

    for each in (audit, ladder, score, demo, simulate):
        _output(each.add_argument_group("output").add_argument)
    for each in (audit, ladder, predict, score):
        _reading(each.add_argument_group("reading").add_argument)
    return parser


def _fitting(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data", metavar="FILE", help="a file, folder or glob, or - for standard input"
    )
    parser.add_argument(
        "--target", action=_Once, metavar="Y", required=True, help="the column to predict"
    )
    add = parser.add_argument_group("models").add_argument
    add("--order", type=int, metavar="K", help="the highest rung (default: up to 5, within budget)")
    add("--formula", action="append", metavar="F", help="your own model, as in R (repeatable)")
    add("--penalty", type=float, metavar="L", help="one ridge penalty for every rung")
    add("--no-standardize", dest="standardize", action="store_false", help="multiply raw numbers")
    add("--transform", metavar="log", help="fit the log of the target")
    add("--seed", type=int, metavar="N", help="for splits and folds (default 0)")
    add = parser.add_argument_group("rows").add_argument
    add("--test", metavar="FILE", help="test rows in a second file")
    add(
        "--split", action=_Once, metavar="COL", help="test rows marked by the values train and test"
    )
    add("--test-size", type=float, metavar="F", help="hold out this share of the rows")
    add("--repeats", type=int, metavar="N", help="also score the rungs on N random splits")
    add("--rows", type=int, metavar="N", help="use only N rows, drawn at random")
    add(
        "--group",
        action=_Once,
        metavar="COL",
        help="rows of one person or site are held out together",
    )
    add("--time", action=_Once, metavar="COL", help="always test on later rows")
    add("--weights", action=_Once, metavar="COL", help="multiplies each row's squared error")
    add("--missing", metavar="drop", help="drop rows with gaps instead of filling them")
    add = parser.add_argument_group("columns (all repeatable)").add_argument
    add("--drop", action="append", metavar="COL", help="leave a column out")
    add("--keep", action="append", metavar="COL", help="undo an automatic removal")
    add("--categorical", action="append", metavar="COL", help="read numbers as categories")


def _output(add: Any) -> None:
    add("--json", action="store_true", help="print the result as JSON")
    add("--report", metavar="OUT.html", help="write one offline page with figures and tables")
    add("--figures", metavar="FOLDER", help="write every figure as a file")
    add("--figure-format", choices=("png", "svg", "pdf"), help="default png")


def _reading(add: Any) -> None:
    add("--sheet", metavar="NAME", help="the Excel sheet, by name or by number from 1")
    add("--separator", metavar="CHAR", help="one character, or tab or space")
    add("--decimal", metavar="MARK", help="the decimal mark: . or ,")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row holds names")
    add("--skip-rows", type=int, metavar="N", help="lines above the table")
    add("--skip-footer", type=int, metavar="N", help="rows below the table")
    add("--encoding", metavar="NAME", help="such as cp1250")
    add("--date-order", metavar="ORDER", help="dmy, mdy or ymd")
    add(
        "--na",
        action="append",
        metavar="VALUE",
        help="also means missing, such as -200 (repeatable)",
    )
    add("--exact-labels", action="store_true", help="keep labels apart that differ only in case")
    add("--pad-rows", action="store_true", help="read short rows as ending in gaps")
    add("--rename-duplicates", action="store_true", help="call a repeated column name name_2")
    add("--memory", metavar="SIZE", help="the most to use for rows and fits (default 2GB)")
    add("--scheduler", metavar="ADDRESS", help="a Dask scheduler whose workers read the files")
