"""Generated tables for the timings."""

import numpy as np
import polars as pl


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


def shapes(seed):
    """Rows, numeric columns and the levels of each category, for each kind of table."""
    rng = np.random.default_rng(seed)

    def draw(low, high):
        return int(rng.integers(low, high))

    return {
        "tiny": (draw(30, 80), draw(3, 6), ()),
        "usual": (draw(400, 1000), draw(8, 14), (draw(2, 6),)),
        "wide": (draw(150, 300), draw(50, 80), ()),
        "tall": (draw(100_000, 200_000), draw(8, 14), ()),
        "categories": (draw(1000, 2000), 3, tuple(draw(3, 12) for _ in range(draw(5, 8)))),
    }


def table(rows, numbers, levels, seed=0):
    x, y = gaussian(rows, numbers, seed)
    rng, columns = np.random.default_rng(seed + 1), {f"x{j}": v for j, v in enumerate(x.T)}
    for j, count in enumerate(levels):
        codes = rng.integers(count, size=rows)
        columns[f"c{j}"] = [f"level{code}" for code in codes]
        y = y + rng.normal(0, 0.5, count)[codes]
    return pl.DataFrame({**columns, "y": y})
