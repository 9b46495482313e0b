"""Writes the made-up tables that the manual uses. No real flat or person is in them."""

from pathlib import Path

import numpy as np
import polars as pl

rng, rows = np.random.default_rng(7), 400
area, age = rng.lognormal(4.1, 0.35, rows).round(), rng.integers(0, 110, rows)
distance, floor = rng.gamma(2.5, 2, rows).round(1), rng.integers(0, 9, rows)
lift = rng.random(rows) < 0.55
district = rng.choice(["east", "harbour", "north", "old town"], rows)
per_metre = 8 + 9 * np.exp(-distance / 4) + ((age - 55) / 30) ** 2 + 2 * (district == "harbour")
per_metre += floor * np.where(lift, 0.35, -0.35)
flats = pl.DataFrame(
    {
        "id": np.arange(1, rows + 1),
        "area": area.astype(int),
        "rooms": (area / 24 + rng.normal(0, 0.5, rows)).round().clip(1).astype(int),
        "age": age,
        "distance": distance,
        "floor": floor,
        "lift": np.where(lift, "yes", "no"),
        "district": district,
        "rent": (area * per_metre * rng.lognormal(0, 0.16, rows)).round().astype(int),
    }
)
folder = Path(__file__).parent
flats[:300].write_csv(folder / "rents.csv")
flats[300:].write_csv(folder / "new_flats.csv")
