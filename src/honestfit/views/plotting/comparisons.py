"""Models side by side, as paired differences in R² or in a loss."""

from collections.abc import Sequence
from functools import partial

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from honestfit.results.audit import AuditResult
from honestfit.results.scores import Difference, ScoreResult
from honestfit.views import numbers
from honestfit.views.plotting import style
from honestfit.views.plotting.drawing import Drawing, list_height
from honestfit.views.wording import candidates, names, scores

_LOOKS = {
    "worse": (style.MUTED, "o", style.MUTED),
    "undecided": (style.MUTED, "o", "white"),
    "as good": (style.BLUE, "s", "white"),
    "better": (style.ORANGE, "^", style.ORANGE),
}
_CAPTION = (
    "{}, on the same rows, with a 95% interval. An interval that crosses the line shows no winner. "
    "A model too far behind to draw is given as a number at the edge."
)
_MOST = 20


def candidate_gains(result: AuditResult) -> Drawing | None:
    """Show each candidate's paired difference from the model that the audit returned."""
    rows = [
        (candidates.short_label(candidate), candidate.versus_recommended)
        for candidate in result.candidates
        if candidate.versus_recommended
    ]
    measure, finding = names.scaled(result.run), candidates.comparison(result).heading
    return _drawing(finding, result.recommended.label, measure, rows)


def prediction_gains(result: ScoreResult) -> Drawing | None:
    """Show each scored prediction's paired difference from the best one."""
    best = result.best
    rows = [(paired.name, paired) for paired in result.against_best]
    return _drawing(scores.comparison(result), best, "R²", rows) if rows else None


def _drawing(
    finding: str, reference: str, measure: str, rows: list[tuple[str, Difference]]
) -> Drawing | None:
    if not rows:
        return None
    rows = sorted(rows, key=lambda row: -row[1].difference)[:_MOST]
    title = f"{measure} gain over {reference}"
    meaning = f"Each model's R² minus that of {reference}"
    if (metric := rows[0][1].metric) != "r2":
        title = f"{metric.upper()} saved against {reference}"
        meaning = f"The {metric.upper()} of {reference} minus each model's"
    panel = partial(_panel, title, rows)
    return Drawing(finding, _CAPTION.format(meaning), [panel], list_height(len(rows)) + 0.2)


def _panel(axis_title: str, rows: Sequence[tuple[str, Difference]], ax: Axes) -> None:
    style.frame(ax, grid="x", x=axis_title)
    ax.xaxis.label.set(x=1, ha="right")
    style.name_rows(ax, [name for name, _ in rows])
    left, right = _window([paired for _, paired in rows])
    ax.axvline(0, color=style.GREEN, linewidth=1.6)
    for height, (_, paired) in enumerate(rows):
        colour, marker, face = _LOOKS[paired.outcome]
        if paired.difference < left:
            marker, size = "<", numbers.amount(paired.difference, figures=2)
            ax.annotate(size.replace("-", "−"), (left, height), (7, 0), va="center", **style.NOTE)
        else:
            ax.plot([paired.low, paired.high], [height] * 2, color=colour, linewidth=1.6)
        at = max(paired.difference, left)
        ax.plot(at, height, marker, color=colour, markerfacecolor=face, clip_on=False, zorder=3)
    ax.set_xlim(left - 0.04 * (right - left), right)
    style.plain_ticks(ax.xaxis, most=4)
    seen = {paired.outcome for _, paired in rows}
    key = [
        Line2D([], [], color=colour, marker=marker, markerfacecolor=face, label=word)
        for word, (colour, marker, face) in _LOOKS.items()
        if word in seen
    ]
    style.legend(ax, key, columns=3 if len(key) < 4 else 2)


def _window(pairs: list[Difference]) -> tuple[float, float]:
    """Return limits that suit the leading models, so that one collapse cannot flatten them.

    The differences come largest first, and the one a third of the way down sets the scale.
    """
    contender = pairs[len(pairs) // 3]
    least_reach = contender.margin if len(pairs) > 3 else contender.unit
    reach = max(min(-4 * contender.low, contender.unit), -2 * pairs[0].low, least_reach)
    near = [paired for paired in pairs if paired.difference >= -reach] or pairs[:1]
    low = min(0.0, max(min(paired.low for paired in near), -1.5 * reach))
    high = max(0.0, min(max(paired.high for paired in near), pairs[0].high + reach))
    margin = 0.08 * (high - low) or 0.01
    return low - margin, high + margin
