"""Results as text."""

import os
import sys

from rich.console import Console

from honestfit.results.audit import AuditResult
from honestfit.results.display import Result
from honestfit.views.elements import Text
from honestfit.views.summary import summary
from honestfit.views.terminal.layout import render

_ASCII = {"²": "2", "…": "~", "±": "+/-", "×": "x", "−": "-", "–": "-", "λ": "lambda", "≥": ">="}
_ASCII |= {"Δ": "d"}


def as_text(result: Result) -> str:
    """Return the summary, 80 columns wide and without colour."""
    return render(summary(result)).plain


def show(result: Result, hints: bool = True) -> None:
    """Print the summary to standard output, with the options worth trying next."""
    elements = summary(result)
    if hints:
        hint = "Next: --report FILE.html for figures and tables"
        if isinstance(result, AuditResult) and not result.run.about:
            hint += "; --save FILE to predict"
        elements.append(Text(hint + ".", "aside"))
    console = Console(force_jupyter=False)
    text = render(elements)
    # rich's own NO_COLOR keeps bold, and the older Windows console prints codes that it is sent.
    if os.environ.get("NO_COLOR") or console.legacy_windows:
        text.spans = []
    with console.capture() as captured:
        console.print(text, soft_wrap=True)
    sys.stdout.write(_encodable(captured.get(), console.encoding))
    sys.stdout.flush()


def _encodable(text: str, encoding: str) -> str:
    """Spell out the signs that the output's encoding lacks."""
    for sign, spelling in _ASCII.items():
        if not sign.encode(encoding, "ignore"):
            text = text.replace(sign, spelling)
    return text.encode(encoding, "backslashreplace").decode(encoding)
