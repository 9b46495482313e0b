"""The report: one HTML file that needs no network."""

import base64
import hashlib
import os

from matplotlib import style

from honestfit.results.display import Result
from honestfit.runtime.files import atomic_output
from honestfit.views.markup import asset, fill
from honestfit.views.report.outline import outline


def write_report(result: Result, path: str | os.PathLike[str]) -> None:
    """Write the report, so that the file appears whole or not at all."""
    with atomic_output(path) as stream:
        stream.write(as_page(result).encode())


def as_page(result: Result) -> str:
    """Return the report's HTML, whose security policy allows only its own script."""
    # The page is white whatever style the user has chosen for their own plots.
    with style.context("default"):
        parts = outline(result)
    script = asset("report.js")
    return fill(
        "report.html",
        outline=parts,
        style=asset("elements.css") + asset("report.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
