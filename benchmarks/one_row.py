"""Time a repeated prediction of one row, against scikit-learn's encoder and boosted trees.

    python benchmarks/one_row.py [--calls 300] [--table FILE --target Y]

Times are CPU times, so that they mean something on a busy machine.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

import honestfit as hf

RENTS = Path(__file__).parents[1] / "examples" / "rents.csv"


def milliseconds(call: Callable[[], object], calls: int) -> float:
    call()
    start = time.process_time()
    for _ in range(calls):
        call()
    return 1000 * (time.process_time() - start) / calls


def compare(table: Path, target: str, calls: int) -> None:
    data = pd.read_csv(table)
    X, y = data.drop(columns=target), data[target]
    text = list(X.select_dtypes(exclude="number"))
    encoder = make_column_transformer((OrdinalEncoder(), text), remainder="passthrough")
    peer = make_pipeline(encoder, HistGradientBoostingRegressor()).fit(X, y)
    theirs = milliseconds(partial(peer.predict, X[:1]), calls)
    model = hf.audit(data, target).model
    print(f"scikit-learn, frame {theirs:6.2f} ms; ours is {model.name}")
    for form, row in {"dict": X.iloc[0].to_dict(), "Series": X.iloc[0], "frame": X[:1]}.items():
        ours = milliseconds(partial(model.predict, row), calls)
        reading = milliseconds(partial(model.preprocessor.plain_row, row), calls)
        print(f"{form:19} {ours:6.2f} ms, of which reading {reading:.3f} ms {theirs / ours:6.1f}x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", type=Path, default=RENTS)
    parser.add_argument("--target", default="rent")
    parser.add_argument("--calls", type=int, default=300)
    compare(**vars(parser.parse_args()))
