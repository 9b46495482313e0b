import numpy as np

from honestfit.models.few_units import widening
from honestfit.options.commands import LadderOptions
from honestfit.workflow.opening import open_job


def test_widened_intervals_from_six_groups_hold_their_level():
    rng, group = np.random.default_rng(0), np.arange(120) // 20
    rows = open_job(
        rng.normal(size=(120, 1)), rng.normal(size=120), LadderOptions(group=group)
    ).rows
    plain, widened = [], []
    for _ in range(300):
        residuals = rng.normal(size=6)[group] + 0.2 * rng.normal(size=120)
        reach, new = np.quantile(np.abs(residuals), 0.9), np.hypot(1, 0.2) * rng.normal(size=200)
        plain.append(np.mean(np.abs(new) < reach))
        widened.append(np.mean(np.abs(new) < reach * widening(rows.splits, rows.sample, residuals)))
    assert np.mean(plain) < 0.87 < np.mean(widened) < 0.95
    assert widening(rows.splits, rows.sample, rng.normal(size=120)) == 1
