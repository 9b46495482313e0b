"""Results as text. Nothing slow is imported here, since a small job must finish at once."""

import os
import sys

from honestfit.results.audit import AuditResult
from honestfit.results.display import Result
from honestfit.views.blocks import Text
from honestfit.views.summary import summary
from honestfit.views.terminal.layout import render

_ASCII = {"²": "2", "…": "~", "±": "+/-", "×": "x", "−": "-", "–": "-", "λ": "lambda", "≥": ">="}


def as_text(result: Result) -> str:
    """The summary, 80 columns wide and without colour."""
    return render(summary(result), colour=False)


def show(result: Result, hints: bool = True) -> None:
    """Print the summary to standard output, with the options worth trying next."""
    hint = "Next: --report FILE.html for figures and tables"
    if isinstance(result, AuditResult) and not result.run.about:
        hint += "; --save FILE to predict"
    text = render([*summary(result), *[Text(hint + ".", "aside")] * hints], colour=_wants_colour())
    sys.stdout.write(_encodable(text, sys.stdout.encoding or "utf-8") + "\n")
    sys.stdout.flush()


def _wants_colour() -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    # The older Windows console prints colour codes instead of obeying them.
    return sys.stdout.isatty() and (os.name != "nt" or "WT_SESSION" in os.environ)


def _encodable(text: str, encoding: str) -> str:
    for sign, spelling in _ASCII.items():
        if not sign.encode(encoding, "ignore"):
            text = text.replace(sign, spelling)
    return text.encode(encoding, "backslashreplace").decode(encoding)
