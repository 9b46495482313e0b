from dataclasses import dataclass, field, replace

import numpy as np
from pytest import approx
from tables_of import mixed, rows_of

from honestfit.models.composition import fit_once
from honestfit.models.linear.ridge import Ridge


@dataclass(frozen=True)
class Counting:
    asked: list = field(default_factory=list, compare=False)

    def fit(self, rows, folds):
        self.asked.extend(folds)
        return Ridge(1, 1.0).fit(rows, folds)


def test_equal_learners_fit_each_fold_once():
    rows, first, second = rows_of(mixed(60)), Counting(), Counting()
    fits = fit_once(first, rows, rows.folds[:3])
    assert fit_once(second, rows, rows.folds[2:5])[0] is fits[2]
    assert first.asked + second.asked == rows.folds[:5]


def test_derived_rows_are_the_same_held_or_streamed():
    rows = rows_of(mixed(80))
    streamed = replace(rows, stream=replace(rows.stream, held=None))

    def step(chunk):
        return replace(chunk, y=chunk.y**2, numbers=2 * chunk.numbers)

    for each in (rows.derived(step), streamed.derived(step)):
        assert each.y_mean == approx(np.mean(rows.sample.y**2))
        assert each.encoding.sd == approx(2 * rows.encoding.sd)
