"""A table that is ready to fit, and how a result describes it."""

from honestfit.design.prepare import Prepared, Recipe
from honestfit.design.rows import Rows
from honestfit.frozen import frozen
from honestfit.models.base import Model
from honestfit.models.predictor import Predictor
from honestfit.results.ladder import ColumnReading, RowCounts, Run
from honestfit.splits.roles import Roles
from honestfit.tables.columns import Column, Kind
from honestfit.tables.options import ReadOptions
from honestfit.tables.source import Source
from honestfit.version import __version__
from honestfit.workflow.settings import Settings, command_line

ROLE_KINDS: dict[str, Kind | None] = {
    "target": "number",
    "weights": "number",
    "group": "category",
    "time": None,
    "split": "category",
}


@frozen
class Job:
    command: str
    table: str  # as the user gave it
    settings: Settings
    reading: ReadOptions
    source: Source
    roles: Roles
    offered: tuple[Column, ...]  # the columns that could have been predictors
    recipe: Recipe
    prepared: Prepared

    @property
    def rows(self) -> Rows:
        return self.prepared.train

    def predictor(self, name: str, model: Model) -> Predictor:
        offered = tuple(column.name for column in self.offered)
        markers = tuple(map(str, self.reading.na))
        target, log = self.roles.target, self.roles.log
        return Predictor(name, target, log, offered, markers, self.rows.encoding, model)

    def row_counts(self) -> RowCounts:
        train, test, dropped = self.rows.n, self.prepared.test_rows, self.prepared.census.dropped
        used = train + test
        return RowCounts(used + dropped.total(), used, train, test, dict(dropped))

    def column_readings(self) -> tuple[ColumnReading, ...]:
        layout = self.rows.encoding.layout
        levels = dict(zip(layout.category_names, map(len, layout.levels), strict=True))
        role = dict.fromkeys(layout.names, "predictor")
        role |= dict.fromkeys(self.prepared.identifiers, "identifier")
        role |= dict.fromkeys(self.prepared.constants, "constant")
        role = {getattr(self.roles, name): name for name in ROLE_KINDS} | role
        columns = {c.name: c for c in (*self.source.columns, *self.offered)}
        return tuple(
            ColumnReading(c.name, c.kind, role.get(c.name, "dropped"), levels.get(c.name), c.note)
            for c in columns.values()
        )

    def run(self, plan: list[str], left_out: list[str]) -> Run:
        settings, roles = self.settings, self.roles
        holdout = None
        if settings.test is not None or roles.split:
            holdout = "split column" if roles.split else "test file"
        elif settings.test_size:
            holdout = "latest" if roles.time else "random"
        return Run(
            table=self.source.name,
            target=roles.target,
            command=command_line(self.command, self.table, roles.target, settings, self.reading),
            seed=settings.seed,
            scale="log" if roles.log else "original",
            scheme=self.rows.splits.scheme,
            holdout=holdout,
            group=roles.group,
            time=roles.time,
            weights=roles.weights,
            standardize=settings.standardize,
            version=__version__,
            plan=tuple(plan),
            left_out=tuple(left_out),
            reading=self.source.notes,
        )
