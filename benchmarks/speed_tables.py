"""Real and generated tables for the timings."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

BOSTON = Path(__file__).parents[1] / "src/honestfit/datasets/boston.csv"


class Table:
    """A table that a fresh process can load for itself."""

    target, transform = "y", None

    def write(self, folder):
        self.load().to_csv(path := folder / "table.csv", index=False)
        return path


@dataclass(frozen=True)
class Real(Table):
    path: Path  # whole, or within the folder of real tables
    scale: float
    target: str = "y"
    transform: str | None = None

    def load(self):
        import pandas as pd

        frame = pd.read_csv(Path(os.environ["HONESTFIT_TEST_DATA"], "wild", self.path))
        frame = frame.drop(columns=["split", "Id"], errors="ignore")
        return frame[: scaled(len(frame), self.scale)]


@dataclass(frozen=True)
class Generated(Table):
    shape: tuple  # the arguments of `table`

    def load(self):
        return table(*self.shape).to_pandas()


def real_tables(scale):
    return {
        "Boston": Real(BOSTON, scale, "medv"),
        "insurance": Real("insurance.csv", scale, "charges"),
        "house prices": Real("house_prices/train.csv", scale, "SalePrice", "log"),
        "California": Real("california_housing.csv", scale, "median_house_value"),
    }


def scaled(rows, scale):
    """Return a share of the rows, for a trial run, but enough to fit on."""
    return max(60, round(rows * scale))


def gaussian(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, columns))
    return x, x[:, 0] + np.sin(2 * x[:, 1]) + x[:, 1] * x[:, 2] + rng.normal(size=rows)


def flood(rows, seed=0):
    """Twenty counts and a noisy target, like the flood competition's."""
    rng = np.random.default_rng(seed)
    x = np.empty((rows, 20))
    for start in range(0, rows, 100_000):
        x[start : start + 100_000] = rng.poisson(5, size=x[start : start + 100_000].shape)
    return x, x.sum(axis=1) / 200 + 0.02 * rng.normal(size=rows)


def shapes(seed, scale=1.0):
    """Rows, numeric columns and the levels of each category, for each kind of table."""
    rng = np.random.default_rng(seed)

    def draw(low, high):
        return int(rng.integers(low, high))

    drawn = {
        "usual": (draw(400, 1000), draw(8, 14), (draw(2, 6),)),
        "wide": (draw(150, 300), draw(50, 80), ()),
        "tall": (draw(100_000, 200_000), draw(8, 14), ()),
        "categories": (draw(1000, 2000), 3, tuple(draw(3, 12) for _ in range(draw(5, 8)))),
    }
    return {kind: (scaled(rows, scale), *columns) for kind, (rows, *columns) in drawn.items()}


def table(rows, numbers, levels, seed=0):
    x, y = gaussian(rows, numbers, seed)
    rng, columns = np.random.default_rng(seed + 1), {f"x{j}": v for j, v in enumerate(x.T)}
    for j, count in enumerate(levels):
        codes = rng.integers(count, size=rows)
        columns[f"c{j}"] = [f"level{code}" for code in codes]
        y = y + rng.normal(0, 0.5, count)[codes]
    return pl.DataFrame({**columns, "y": y})
