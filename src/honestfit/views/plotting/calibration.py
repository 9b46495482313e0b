"""The calibration of the returned model: what it predicted against what then happened."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from honestfit.results.audit import AuditResult
from honestfit.results.scores import CalibrationCurve
from honestfit.views.plotting import style
from honestfit.views.plotting.drawing import Drawing
from honestfit.views.wording import names, targets


def calibration(result: AuditResult) -> Drawing | None:
    """Draw the mean outcome against the mean held-out prediction, in bins of rows."""
    if (curve := result.calibration) is None:
        return None
    verdict = targets.calibration(result)
    observed = "share" if result.run.levels else "mean"
    caption = (
        f"Held-out rows, in {len(curve.predicted)} groups from the lowest predictions to the "
        f"highest. Each dot is a group's observed {observed}, with its 95% interval. Well "
        f"calibrated predictions lie on the dashed line. {verdict.detail}"
    )
    labels = f"predicted {names.target(result.run)}", f"observed {observed}"
    return Drawing(verdict.heading, caption, [partial(_panel, curve, labels)])


def _panel(curve: CalibrationCurve, labels: tuple[str, str], ax: Axes) -> None:
    style.frame(ax, "Calibration", *labels, grid="xy")
    shown = np.concatenate([curve.predicted, curve.low, curve.high])
    margin = 0.05 * float(np.ptp(shown))
    ends = float(shown.min()) - margin, float(shown.max()) + margin
    ax.plot(ends, ends, **style.REFERENCE)
    ax.vlines(curve.predicted, curve.low, curve.high, color=style.BLUE, linewidth=1.2)
    ax.plot(curve.predicted, curve.observed, "o", color=style.BLUE, markersize=5)
    ax.set(xlim=ends, ylim=ends)
    style.plain_ticks(ax.xaxis, ax.yaxis)
