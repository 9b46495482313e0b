import numpy as np
import polars as pl

import honestfit as hf


def test_the_index_of_stacked_frames_is_an_identifier(tmp_path):
    x = np.random.default_rng(0).normal(size=60)
    path = tmp_path / "stacked.csv"
    path.write_text(",x,y\n" + "".join(f"{i % 30},{a},{a + i // 30}\n" for i, a in enumerate(x)))
    assert hf.ladder(path, "y").predictors == ("x",)


def test_the_ladder_keeps_the_smaller_large_categories_that_fit():
    rng = np.random.default_rng(0)
    sizes = {"a": 1900, "b": 260}
    table = pl.DataFrame({name: np.arange(4000) % size for name, size in sizes.items()})
    result = hf.ladder(table, rng.normal(size=4000), categorical=["a", "b"])
    assert [rung.n_coefficients for rung in result.ladder] == [260]
