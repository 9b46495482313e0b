"""What every result can do. These methods import the views only when they are called."""

import math
import os
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

SCHEMA_VERSION = 1
# Field metadata for what figures and methods need but JSON leaves out.
NOT_IN_JSON = {"json": False}


def plain(value: Any) -> Any:
    """Convert a value to the types that JSON can hold."""
    if is_dataclass(value):
        shown = [f.name for f in fields(value) if f.metadata.get("json", True)]
        # A None without a reason is something that does not apply, not an undefined value.
        explained = getattr(value, "reasons", ())
        items = ((name, plain(getattr(value, name))) for name in shown)
        return {name: item for name, item in items if item is not None or name in explained}
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


class Result:
    """The base of every result, which gives it its text, figures, report and JSON."""

    def to_dict(self) -> dict[str, Any]:
        """Return everything that `--json` prints."""
        return {"schema_version": SCHEMA_VERSION, **plain(self)}

    def to_frame(self) -> "pl.DataFrame":
        """Return the result's main table as a polars frame."""
        from honestfit.views.frames import to_frame

        return to_frame(self)

    def plot(self, kind: str | None = None, ax: Any = None) -> "Figure":
        """Draw one figure, on `ax` if given. A wrong `kind` lists the ones that exist."""
        from honestfit.views.plotting import plot

        return plot(self, kind, ax)

    def to_html(self, path: str | os.PathLike[str]) -> None:
        """Write the report, one offline HTML file."""
        from honestfit.views.report import write_report

        write_report(self, path)

    def __repr__(self) -> str:
        from honestfit.views.terminal import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from honestfit.views.notebook import as_html

        return as_html(self)
