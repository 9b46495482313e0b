"""Figures, drawn once in matplotlib for `.plot()`, for files and for the report."""

import os
from pathlib import Path
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from honestfit.errors import InputError
from honestfit.results.display import Result
from honestfit.runtime.files import atomic_output
from honestfit.views.plotting.canvas import FORMATS, assemble, encode
from honestfit.views.plotting.catalogue import drawings, find_drawing
from honestfit.views.plotting.contributions import contributions
from honestfit.views.plotting.drawing import Drawing
from honestfit.views.plotting.lettering import find_fonts


def plot(result: Result, kind: str | None = None, ax: Any = None) -> Figure:
    """Draw one figure. `ax` is one Axes or several, each of which takes a panel."""
    if (drawing := find_drawing(result, kind)) is not None:
        return show_drawing(drawing, ax)
    if not (available := drawings(result)):
        raise InputError("There is nothing to plot, because no model has predictions to draw.")
    raise InputError(f"This result has no figure {kind!r}. Choose from: {', '.join(available)}.")


def plot_explanation(model: Any, row: Any, ax: Any = None) -> Figure:
    """Draw how each predictor moves one row's prediction away from the base value.

    Parameters
    ----------
    model
        `result.model`, a loaded model, or a fitted estimator of honestfit's.
    row : dict, Series or frame of one row
    ax : matplotlib Axes, optional
    """
    if not hasattr(model, "explain"):
        raise InputError("Give the model first, as in plot_explanation(result.model, row).")
    return show_drawing(contributions(model, row), ax)


def show_drawing(drawing: Drawing, ax: Any) -> Figure:
    """Draw on a new figure, or on the user's own axes, which keep their style."""
    if ax is None:
        return assemble(drawing)
    given = np.ravel(ax).tolist()
    if not given or not all(isinstance(each, Axes) for each in given):
        raise InputError("ax must be a matplotlib Axes, or a list of them with one for each panel.")
    for panel, each in zip(drawing.panels, given, strict=False):
        panel(each)
        find_fonts(each)
    # On a subfigure's axes, one more step reaches the whole figure.
    return cast(Figure, given[0].figure.figure)


def save_figures(result: Result, folder: str | os.PathLike[str], format: str = "png") -> list[Path]:
    """Write every figure that applies as KIND.FORMAT, creating the folder, and return the paths."""
    if format not in FORMATS:
        raise InputError(f"Cannot write figures as {format!r}. Choose from: {', '.join(FORMATS)}.")
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot make the folder {folder}: {error.strerror or error}. Choose another place."
        ) from error
    paths = []
    for kind, drawing in drawings(result).items():
        paths.append(Path(folder) / f"{kind}.{format}")
        with atomic_output(paths[-1]) as stream:
            stream.write(encode(assemble(drawing), format))
    return paths
