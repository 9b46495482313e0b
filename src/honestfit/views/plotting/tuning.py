"""How penalties and rows change the held-out error."""

from functools import partial

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from honestfit.results.audit import AuditResult, Candidate, LearningPoint, PenaltyPath
from honestfit.results.ladder import Shrunk
from honestfit.views.plotting import style
from honestfit.views.plotting.drawing import Drawing
from honestfit.views.wording import explanation, names, targets

_PENALTY = "penalty (more shrinkage to the right)"


def penalty(result: AuditResult) -> Drawing | None:
    """Draw ridge's held-out error against its penalty, for each rung."""
    ridges = {r.order: r.shrunk for r in result.ladder if r.shrunk and len(r.shrunk.errors)}
    if not ridges or any(ridge.errors.min() <= 0 for ridge in ridges.values()):
        return None
    caption = (
        "Held-out error of ridge on each rung's terms as its penalty grows. The marker is the "
        "penalty chosen. A tiny penalty gives least squares, and a huge one gives the mean."
    )
    return Drawing(
        explanation.shrinkage(result), caption, [partial(_ridge_panel, result, ridges)], 3.9
    )


def _ridge_panel(result: AuditResult, ridges: dict[int, Shrunk], ax: Axes) -> None:
    style.frame(ax, "Ridge: error against penalty", _PENALTY, _error_name(result))
    ax.set(xscale="log", yscale="log")
    handles: list[Artist] = []
    for (order, ridge), (colour, marker) in zip(ridges.items(), style.SERIES, strict=False):
        ax.plot(ridge.penalties, ridge.errors**0.5, color=colour, linewidth=1.6)
        look: style.Look = {"color": colour, "marker": marker, "label": names.formula(order)}
        nearest = np.argmin(np.abs(ridge.penalties - ridge.penalty))
        handles += ax.plot(ridge.penalties[nearest], ridge.errors[nearest] ** 0.5, zorder=3, **look)
    # Errors far above the mean's, and penalties far from any chosen, would squash the minima.
    chosen, (left, right) = [ridge.penalty for ridge in ridges.values()], ax.get_xlim()
    ax.set_xlim(max(left, min(chosen) / 1e4), min(right, max(chosen) * 1e4))
    least = min(float(ridge.errors.min()) for ridge in ridges.values()) ** 0.5
    ceiling = 1.7 * max(least, *(r.errors[np.argmax(r.penalties)] ** 0.5 for r in ridges.values()))
    if ax.get_ylim()[1] > ceiling:
        ax.set_ylim(least * (least / ceiling) ** 0.06, ceiling)
    style.log_ticks(ax.xaxis)
    style.log_ticks(ax.yaxis)
    style.legend(ax, handles, columns=3)


def lasso(result: AuditResult) -> Drawing | None:
    """Draw the lasso's coefficients and its held-out error against its penalty."""
    fit = next((each for each in result.candidates if each.kind == "lasso"), None)
    if fit is None or fit.path is None or len(fit.path.penalties) < 2:
        return None
    caption = (
        "As the penalty grows, the lasso sets one coefficient after another to 0. Coefficients "
        "are for standardised predictors; the dashed line is the penalty chosen."
    )
    panels = [partial(_path_panel, fit, fit.path), partial(_lasso_error, result, fit, fit.path)]
    shown = panels if fit.path.coefficients else panels[1:]
    return Drawing(explanation.lasso_finding(fit), caption, shown, height=3.9)


def _path_panel(fit: Candidate, path: PenaltyPath, ax: Axes) -> None:
    style.frame(ax, "Lasso: the leading terms", _PENALTY, "coefficient")
    handles: list[Artist] = []
    for index, (term, values) in enumerate(path.coefficients.items()):
        if index < len(style.SERIES):
            colour, marker = style.SERIES[index]
            look: style.Look = {"color": colour, "marker": marker, "markevery": [-1], "ms": 5}
            handles += ax.plot(path.penalties, values, label=term, linewidth=1.6, zorder=3, **look)
        else:
            ax.plot(path.penalties, values, color=style.MUTED, alpha=0.35, linewidth=0.9)
    _penalty_axis(fit, ax)
    style.legend(ax, handles)


def _lasso_error(result: AuditResult, fit: Candidate, path: PenaltyPath, ax: Axes) -> None:
    style.frame(ax, "Lasso: error against penalty", _PENALTY, _error_name(result))
    ax.plot(path.penalties, path.errors**0.5, color=style.BLUE, linewidth=1.8)
    _penalty_axis(fit, ax)


def _penalty_axis(fit: Candidate, ax: Axes) -> None:
    ax.set_xscale("log")
    if fit.penalty:
        ax.axvline(fit.penalty, **style.REFERENCE)
    style.log_ticks(ax.xaxis)
    style.plain_ticks(ax.yaxis)


def _error_name(result: AuditResult) -> str:
    return names.scaled(result.run, "held-out RMSE")


def learning(result: AuditResult) -> Drawing | None:
    """Draw the returned model's held-out score against the number of rows that it was fitted to."""
    verdict = explanation.more_rows(result)
    if verdict is None or result.more_rows is None or len(result.more_rows.curve) < 2:
        return None
    caption = (
        f"Held-out {targets.measure(result)} of {result.recommended.label}, fitted to ever more of "
        "the rows. A line that is still improving at the right promises more from more rows."
    )
    panel = partial(_learning_panel, result, result.more_rows.curve)
    return Drawing(verdict.heading, caption, [panel], height=3.1)


def _learning_panel(result: AuditResult, curve: tuple[LearningPoint, ...], ax: Axes) -> None:
    style.frame(ax, "Learning curve", "rows fitted", f"held-out {targets.measure(result)}")
    in_r2 = curve[-1].loss is None
    rows = [point.rows for point in curve]
    values = [point.r2 if point.loss is None else point.loss for point in curve]
    ax.plot(rows, values, "o-", color=style.BLUE, linewidth=1.8)
    # A least height keeps a flat curve looking flat.
    margin = max(0.15 * (max(values) - min(values)), 0.05 if in_r2 else 0.05 * max(values)) or 1.0
    top = min(max(values) + margin, 1.01) if in_r2 else max(values) + margin
    ax.set(xlim=(0, 1.06 * max(rows)), ylim=(min(values) - margin, top))
    style.plain_ticks(ax.xaxis, ax.yaxis)
