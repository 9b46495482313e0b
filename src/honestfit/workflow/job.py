"""A table that is ready to fit, and how a result describes it."""

import shlex
from dataclasses import dataclass

from honestfit.data.roles import Roles
from honestfit.features.prepare import Prepared
from honestfit.features.preprocessor import Preprocessor
from honestfit.features.rows import Rows
from honestfit.models.base import Model
from honestfit.models.fitted import FittedModel
from honestfit.options.commands import LadderOptions
from honestfit.results.ladder import ColumnReading, RowCounts, Run
from honestfit.results.relatives import RelatedRows
from honestfit.tables.columns import Column, Kind
from honestfit.tables.source import Source
from honestfit.version import __version__
from honestfit.workflow.gaps import count_gaps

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
        return Preprocessor.of(self.offered, self.options.missing_markers, self.rows.encoding)

    def fitted_model(self, name: str, model: Model) -> FittedModel:
        """Wrap a model of the training rows so that it reads tables and answers in user units."""
        return FittedModel(name, self.rows.target, self.preprocessor, model)

    def row_counts(self) -> RowCounts:
        train, test, dropped = self.rows.n, self.prepared.test_rows, self.prepared.census.dropped
        used = train + test
        return RowCounts(used + dropped.total(), used, train, test, dict(dropped))

    def column_readings(self) -> tuple[ColumnReading, ...]:
        layout = self.rows.encoding.layout
        levels = dict(zip(layout.category_names, map(len, layout.levels), strict=True))
        role = dict.fromkeys(layout.predictor_names, "predictor")
        role |= dict.fromkeys(self.prepared.identifiers, "identifier")
        role |= dict.fromkeys(self.prepared.constants, "constant")
        given = {getattr(self.roles, name): name for name in ROLE_KINDS if name != "target"}
        role = {self.roles.target.name: "target"} | given | role
        columns = {c.name: c for c in (*self.source.columns, *self.offered)}
        gaps = count_gaps(self.prepared, self.offered)
        return tuple(
            ColumnReading(
                c.name,
                c.kind,
                role.get(c.name, "dropped"),
                levels.get(c.name),
                c.note,
                gaps.get(c.name),
            )
            for c in columns.values()
        )

    def _related_rows(self) -> RelatedRows | None:
        if (relatives := self.roles.relatives) is None:
            return None
        groups = self.prepared.census.groups
        sets = None if groups is None else len(groups.keys)
        return RelatedRows(relatives.kinship, sets, relatives.rule.names)

    def run(self, plan: list[str], left_out: list[str]) -> Run:
        """Describe the job, with the command that would repeat it."""
        options, roles = self.options, self.roles
        command = ["honestfit", self.command, self.table, "--target", roles.target.name]
        holdout = None
        if options.test is not None or roles.split:
            holdout = "split column" if roles.split else "test file"
        elif options.test_size:
            holdout = "latest" if roles.time else "random"
        return Run(
            table=self.source.name,
            target=roles.target.name,
            command=shlex.join([*command, *options.as_flags()]),
            seed=options.seed,
            scale=roles.target.scale,
            levels=roles.target.levels,
            scheme=self.rows.splits.scheme,
            holdout=holdout,
            group=roles.group,
            time=roles.time,
            folds=roles.folds,
            relatives=self._related_rows(),
            weights=roles.weights,
            standardize=options.standardize,
            n_folds=len(self.rows.folds),
            complete_in=tuple(column.name for column in roles.complete),
            version=__version__,
            plan=tuple(plan),
            left_out=tuple(left_out),
            reading=self.source.notes,
        )
