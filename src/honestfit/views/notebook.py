"""The summary as HTML for Jupyter. It has no script, and takes its colours from the theme."""

from honestfit.results.display import Result
from honestfit.views.markup import asset, fill
from honestfit.views.summary import summary


def as_html(result: Result) -> str:
    """Return a result's summary as a fragment of HTML with its own style."""
    return fill("notebook.html", elements=summary(result), style=asset("elements.css"))
