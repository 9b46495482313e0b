"""The commands and their flags. A flag that is not given is left out, so defaults stand once."""

import argparse
import inspect
from dataclasses import Field, fields
from typing import Any, NoReturn

from honestfit.errors import InputError
from honestfit.options.commands import AuditOptions, LadderOptions, PredictOptions
from honestfit.options.declaration import Options, flag
from honestfit.options.reading import ReadOptions
from honestfit.version import __version__


class _Parser(argparse.ArgumentParser):
    """A parser that raises `InputError`, so that every error is reported in the same way."""

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


class _Once(argparse.Action):
    """Stores a flag's value, and refuses a second one that would silently replace the first."""

    def __call__(self, parser: Any, namespace: Any, value: Any, flag: str | None = None) -> None:
        if getattr(namespace, self.dest, value) != value:
            parser.error(f"{flag} takes one value, but was given two")
        setattr(namespace, self.dest, value)


def build_parser() -> argparse.ArgumentParser:
    """Return the parser of every command."""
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
    for each, group in ((audit, AuditOptions), (ladder, LadderOptions)):
        add = each.add_argument
        add("data", metavar="FILE", help="a file, folder or glob, or - for standard input")
        add("--target", action=_Once, metavar="Y", required=True, help="the column to predict")
        _add_options(each, group)

    predict = command("predict", "predictions from a saved model, as CSV")
    predict.add_argument("model", metavar="MODEL", help="a file written by audit --save")
    predict.add_argument("data", metavar="FILE", help="the rows to predict")
    _add_options(predict, PredictOptions)

    score = command("score", "score predictions against the truth")
    _add_score_flags(score.add_argument)
    _add_options(score, ReadOptions)

    demo = command("demo", "the Boston lesson and its cure; needs no file")
    simulate = command("simulate", "bias, variance and optimism, against theory")
    _add_simulate_flags(simulate.add_argument)

    for each in (audit, ladder, score, demo, simulate):
        _add_output_flags(each.add_argument_group("output").add_argument)
    return parser


def _add_options(parser: argparse.ArgumentParser, options: type[Options]) -> None:
    """Add a flag for every option, under the title of the group that declares it."""
    declared = {each.name: each for each in fields(options)}
    for group in reversed(options.__mro__):
        if names := [name for name in inspect.get_annotations(group) if name in declared]:
            section = parser.add_argument_group(vars(group)["title"])
            for name in names:
                _add_flag(section.add_argument, declared[name])


def _add_flag(add: Any, declared: Field[Any]) -> None:
    """Add the flag of one option. Its default says whether it is a switch or can be repeated."""
    name, settings = declared.name, dict(declared.metadata["flag"])
    spellings = [settings.pop("short"), flag(name)] if "short" in settings else [flag(name)]
    if declared.default is True:
        spellings, settings["action"] = [flag(f"no_{name}")], "store_false"
    elif declared.default is False:
        settings["action"] = "store_true"
    elif declared.default == ():
        settings["action"] = "append"
    elif settings.get("metavar") == "COL":
        settings["action"] = _Once
    add(*spellings, dest=name, **settings)


def _add_score_flags(add: Any) -> None:
    add("data", metavar="FILE", help="holds the truth")
    add("pred_data", metavar="FILE2", nargs="?", help="holds the predictions, if FILE does not")
    add("--truth", action=_Once, metavar="COL", required=True, help="the true values")
    add("--pred", metavar="COL", required=True, action="append", help="predictions (repeatable)")
    add("--id", action=_Once, metavar="COL", help="matches the rows of two files")
    add("--weights", action=_Once, metavar="COL", help="multiplies each row's squared error")
    add("--predictors", type=int, metavar="K", help="the model's count of them, for adjusted R2")
    add("--metric", action=_Once, metavar="M", help="rank by r2 (default), rmse, mae or rmsle")
    add("--positive", action=_Once, metavar="LEVEL", help="the true value that counts as 1")


def _add_simulate_flags(add: Any) -> None:
    add("--rows", type=int, metavar="N", help="training rows (default 50)")
    add("--signals", type=int, metavar="K", help="predictors that matter (default rows / 5)")
    add("--noise", type=float, metavar="VAR", help="noise variance; the signal's is 1 (default 1)")
    add("--runs", type=int, metavar="N", help="tables to simulate (default 400)")
    add("--seed", type=int, metavar="N", help="default 0")


def _add_output_flags(add: Any) -> None:
    add("--json", action="store_true", help="print the result as JSON")
    add("--report", metavar="OUT.html", help="write one offline page with figures and tables")
    add("--figures", metavar="FOLDER", help="write every figure as a file")
    add("--figure-format", choices=("png", "svg", "pdf"), help="default png")
