"""The model that users hold: it reads their tables, and answers in their units."""

import os
import warnings
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from honestfit.arrays import Floats
from honestfit.data.chunk import Inputs
from honestfit.data.target import Target
from honestfit.errors import InputError
from honestfit.features.encoding import Encoding
from honestfit.features.preprocessor import Preprocessor
from honestfit.models.base import Model, SavableModel
from honestfit.models.formula.model import FormulaModel
from honestfit.models.novelty import Novelty
from honestfit.models.persistence.file import read_model_file, write_model_file
from honestfit.models.prediction_intervals import Intervals, intervals_from_state
from honestfit.models.scikit_learn import Inspectable
from honestfit.models.shapley import explain_inputs, explanation_frame
from honestfit.models.unused import unused_predictors
from honestfit.options.reading import ReadOptions
from honestfit.results.findings import Finding
from honestfit.runtime.progress_bar import progress_on_terminal
from honestfit.runtime.threads import ordered_map
from honestfit.state import State, require
from honestfit.tables.batch import Batch


@dataclass(frozen=True, repr=False)
class FittedModel(Inspectable):
    """A fitted model. Columns are matched by name; a bare array is read by position."""

    name: str
    target: Target
    preprocessor: Preprocessor
    model: Model
    intervals: Intervals | None = None
    background: Inputs | None = None  # made-up rows, against which predictions are explained

    def __post_init__(self) -> None:
        layout, with_intervals = self.encoding.layout, self.intervals is not None
        unused = unused_predictors(self.model, layout, with_intervals=with_intervals)
        object.__setattr__(self, "preprocessor", replace(self.preprocessor, unused=unused))

    @property
    def encoding(self) -> Encoding:
        return self.preprocessor.encoding

    @property
    def contains_rows(self) -> bool:
        """Whether the model, and so its file, holds training rows."""
        return isinstance(self.model, SavableModel) and self.model.contains_rows

    def __repr__(self) -> str:
        count = len(self.encoding.layout.names)
        return f"<honestfit model {self.name!r}: {self.target.name!r} from {count} predictors>"

    def predict(self, data: Any, **reading: Any) -> Floats:
        """Return one prediction for each row, in order and in the target's units."""
        return np.asarray(self._answers(data, reading, None)[0])

    def predict_interval(self, data: Any, level: float = 0.9, **reading: Any) -> Floats:
        """Return bounds that hold a share `level` of new targets, in shape (rows, 2)."""
        return self._answers(data, reading, level)[1:].T

    def explain(self, data: Any, **reading: Any) -> pl.DataFrame:
        """Split each prediction into `base` and a Shapley value per predictor, which sum to it."""
        source, layout = self.preprocessor.open(data, ReadOptions.from_keywords(reading))
        with progress_on_terminal("explain"):
            batches = source.batches([*layout.needs])
            parts = [self.contributions(layout.read(batch)) for batch in batches]
        names = self.encoding.layout.names
        return explanation_frame(names, np.hstack([np.empty((len(names) + 2, 0)), *parts]))

    def check(self, data: Any, **reading: Any) -> list[Finding]:
        """Return findings on rows with unseen levels or values outside the training range."""
        source, layout = self.preprocessor.open(data, ReadOptions.from_keywords(reading))
        encoding = self.encoding

        def novelty(batch: Batch) -> Novelty:
            return Novelty.of_batch(encoding, layout, batch, layout.read(batch))

        return source.reduce([*layout.needs], novelty, Novelty.merge).findings(encoding, "row")

    def save(self, path: str | os.PathLike[str], with_rows: bool = False) -> None:
        """Write the model as versioned JSON and arrays, which `honestfit.load` reads back.

        A model that needs its training rows is written only if `with_rows` is true.
        """
        if self.contains_rows and not with_rows:
            raise InputError(
                f"{self.name} needs its training rows, so its file would hold them. Pass "
                "with_rows=True to save it all the same, or audit with save=PATH for the best "
                "model that needs none."
            )
        if not isinstance(self.model, SavableModel):
            raise InputError(f"{self.name} cannot be saved. Save the model that audit returns.")
        state = {
            "name": self.name,
            "target": self.target.state(),
            "preprocessor": self.preprocessor.state(),
            "model": self.model.state(),
            "intervals": self.intervals and self.intervals.state(),
            "background": self.background and self.background.state(),
        }
        write_model_file(path, state, contains_rows=self.contains_rows)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "FittedModel":
        """Open a model file of any released format."""
        from honestfit.models.persistence.kinds import restore  # it imports every kind of model

        with read_model_file(path) as values:
            state = State(values, restore)
            preprocessor, intervals = Preprocessor.from_state(state.part("preprocessor")), None
            if state.has("intervals"):
                intervals = intervals_from_state(state.part("intervals"))
            target, model = Target.from_state(state.part("target")), state.part("model").restored()
            layout, background = preprocessor.encoding.layout, None
            if state.has("background"):
                background = layout.inputs_from_state(state.part("background"))
                require(len(background), "background")
            fitted = cls(state.text("name"), target, preprocessor, model, intervals, background)
            # Parts that do not fit together fail here, and not in the middle of the user's rows.
            trial = fitted._answer(preprocessor.encoding.extreme_rows(), 0.5 if intervals else None)
            require(np.isfinite(trial).all(), "prediction")
            return fitted

    def answer(self, inputs: Inputs, level: float | None) -> Floats:
        """Predict in the target's units, in shape (1, rows), or (3, rows) with the bounds."""
        if isinstance(self.model, FormulaModel):
            self.model.basis.check(inputs)
        return self._answer(inputs, level)

    def _answer(self, inputs: Inputs, level: float | None) -> Floats:
        """Do as `answer` does for made-up rows, which are never refused."""
        answers = self.model.predict(inputs)[None]
        if level is not None:
            if self.intervals is None:
                raise InputError("Only the model that audit returns has prediction intervals.")
            bounds = self.intervals.bounds(self.encoding, inputs, answers[0], level)
            answers = np.vstack([answers, bounds])
        return self.target.to_units(answers)

    def contributions(self, inputs: Inputs) -> Floats:
        """Return a row for the base, one for each predictor, and one for the prediction."""
        if self.background is None:
            raise InputError(
                "This model was saved by honestfit 0.1.0, and lacks what explanations need. Save "
                "it again with `honestfit audit --save`."
            )
        layout = self.encoding.layout
        return explain_inputs(
            lambda rows: self._answer(rows, None)[0], layout, self.background, inputs
        )

    def _answers(self, data: Any, reading: dict[str, Any], level: float | None) -> Floats:
        if not reading and (row := self.preprocessor.plain_row(data)) is not None:
            return self.answer(row, level)
        source, layout = self.preprocessor.open(data, ReadOptions.from_keywords(reading))

        def answer(batch: Batch) -> tuple[Floats, Novelty]:
            inputs = layout.read(batch)
            return self.answer(inputs, level), Novelty.of_batch(
                self.encoding, layout, batch, inputs
            )

        answers, novelties = zip(*ordered_map(answer, source.batches([*layout.needs])), strict=True)
        for note in source.skipped:
            warnings.warn(note, stacklevel=3)
        reduce(Novelty.merge, novelties).warn(self.encoding)
        return np.concatenate(answers, axis=1)
