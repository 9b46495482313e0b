"""Small tables and shortcuts shared by the tests."""

from importlib.resources import files

import numpy as np
import polars as pl

from honestfit.data.roles import Roles
from honestfit.data.target import Target
from honestfit.features.prepare import Preparation, prepare
from honestfit.options.reading import ReadOptions
from honestfit.tables.needs import Needs
from honestfit.tables.opening import open_table


def boston():
    return pl.read_csv(
        (files("honestfit") / "datasets/boston.csv").read_bytes(), infer_schema_length=None
    )


def mixed(rows, seed=0, numbers=3, levels=(3,), gaps=0.0):
    """Numbers x0.. on uneven scales, categories c0.., and a target y with one interaction."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(numbers, rows))
    y = x[0] + x[0] * x[-1] + 0.5 * rng.normal(size=rows)
    x = x * np.arange(1, numbers + 1)[:, None] + 3
    x[rng.random(x.shape) < gaps] = np.nan
    table = {f"x{j}": values for j, values in enumerate(x)}
    for j, count in enumerate(levels):
        codes = rng.integers(count, size=rows)
        table[f"c{j}"] = [f"level{code}" for code in codes]
        y = y + 0.7 * (codes == 0)
    return pl.DataFrame({**table, "y": y})


def rows_of(table, target="y", preparation=None, scale="original", **roles):
    """The training `Rows` of a table, with every other column as a predictor."""
    source = open_table(table, ReadOptions(), Needs())
    roles = Roles(Target(target, scale), **roles)
    columns = [column for column in source.columns if column.name not in roles.names]
    return prepare(source, roles, columns, preparation or Preparation()).rows
