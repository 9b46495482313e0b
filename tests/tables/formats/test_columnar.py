"""A Parquet or Feather file reads as the frame that was saved."""

import datetime

import pandas as pd
import pyarrow as pa
import pytest
from tables.support import kinds, read, values

ZONE = datetime.timezone(datetime.timedelta(hours=5.5))
FRAME = pd.DataFrame(
    {
        "code": pd.Categorical([30, 4, None]),
        "side": [b"north", b"south", None],
        "at": pd.date_range("2024-01-01", periods=3, freq="7h", tz=ZONE),
        **{unit: pd.period_range("2010-03-04", periods=3, freq=unit) for unit in "YQMWD"},
    },
    index=[7, 7, 2],
)


@pytest.mark.parametrize("write", [pd.DataFrame.to_parquet, pd.DataFrame.to_feather])
def test_the_types_and_index_of_pandas(tmp_path, write):
    write(FRAME, tmp_path / "t")
    source = read(tmp_path / "t")
    assert values(source) == values(read(FRAME))
    assert values(source)["code"] == ["30", "4", None]


def test_a_named_index_is_a_column(tmp_path):
    FRAME[["code", "at"]].set_index("at").to_parquet(tmp_path / "t")
    assert kinds(read(tmp_path / "t")) == {"code": "category", "at": "date"}


def test_an_arrow_table_in_memory():
    assert values(read(pa.Table.from_pandas(FRAME, preserve_index=False))) == values(read(FRAME))
