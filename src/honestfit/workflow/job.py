"""A table that is ready to fit, with the options that it was given."""

from dataclasses import dataclass

from honestfit.data.roles import Roles
from honestfit.features.prepare import Prepared
from honestfit.features.preprocessor import Preprocessor
from honestfit.features.rows import Rows
from honestfit.models.base import Model
from honestfit.models.fitted import FittedModel
from honestfit.options.commands import LadderOptions
from honestfit.tables.columns import Column, Kind
from honestfit.tables.source import Source

ROLE_KINDS: dict[str, Kind | None] = {
    "target": "number",
    "weights": "number",
    "group": "category",
    "time": None,
    "split": "category",
    "folds": "category",
}


@dataclass(frozen=True, eq=False)
class Job:
    """One call of `audit` or `ladder`: its options, and its table ready to fit."""

    command: str
    table: str  # as the user gave it
    options: LadderOptions
    offered: tuple[Column, ...]  # the columns that could have been predictors
    prepared: Prepared

    @property
    def rows(self) -> Rows:
        return self.prepared.rows

    @property
    def source(self) -> Source:
        return self.prepared.source

    @property
    def roles(self) -> Roles:
        return self.prepared.roles

    @property
    def preprocessor(self) -> Preprocessor:
        markers = self.options.missing_markers
        return Preprocessor.of(self.offered, markers, self.rows.encoding, self.source.columns)

    def close(self) -> None:
        """Disconnect from any cluster, so that it can be shut down while the result is kept."""
        self.source.close()
        if self.prepared.test is not None:
            self.prepared.test.source.close()

    def fitted_model(self, name: str, model: Model) -> FittedModel:
        """Wrap a model of the training rows so that it reads tables and answers in user units."""
        return FittedModel(name, self.rows.target, self.preprocessor, model)
