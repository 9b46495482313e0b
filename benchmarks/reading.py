"""Reading speed against bare polars, and the peak memory of a streamed pass.

python benchmarks/reading.py            # 1,000,000-row CSV files
python benchmarks/reading.py --memory   # 1 and 10 million rows with memory=500MB
"""

import argparse
import operator
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from honestfit.options.reading import ReadOptions
from honestfit.tables.needs import Needs
from honestfit.tables.opening import open_table

ROWS = 1_000_000


def make_tables() -> dict[str, pl.DataFrame]:
    rng = np.random.default_rng(0)
    counts = {f"x{j}": rng.poisson(5, ROWS) for j in range(20)}
    decimals = {f"x{j}": rng.normal(size=ROWS).round(6) for j in range(20)}
    words = {f"g{j}": rng.choice(["north", "south", "east", "west"], ROWS) for j in range(3)}
    return {
        "counts": pl.DataFrame({"id": np.arange(ROWS), **counts, "y": rng.random(ROWS).round(3)}),
        "decimals": pl.DataFrame(decimals),
        "mixed": pl.DataFrame({**dict(list(decimals.items())[:10]), **words}),
    }


def compare(folder: Path, repeats: int = 5) -> None:
    print("table     polars.read_csv  open_table  ratio   (CPU, best of", repeats, "runs)")
    for name, frame in make_tables().items():
        path = folder / f"{name}.csv"
        frame.write_csv(path)
        seconds = np.empty((repeats, 2))
        for row in seconds:
            start = time.process_time()
            pl.read_csv(path)
            middle = time.process_time()
            open_table(path, ReadOptions(), Needs())
            row[:] = middle - start, time.process_time() - middle
        bare, ours = seconds.min(axis=0)
        print(f"{name:10}{bare:13.3f} s{ours:10.3f} s{ours / bare:7.2f}")


def stream(path: str) -> None:
    start = time.perf_counter()
    source = open_table(path, ReadOptions(memory=500 * 10**6), Needs())
    names = [column.name for column in source.columns]
    source.reduce(names, lambda batch: batch.numbers(names).sum(axis=1), operator.add)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    seconds = time.perf_counter() - start
    print(f"{source.name:16}{source.rows:12,} rows{seconds:7.1f} s{peak:6.0f} MB")


def write_large(folder: Path) -> None:
    frame = make_tables()["counts"]
    for copies in (1, 10):
        large = pl.concat([frame] * copies)
        large.write_csv(folder / f"{copies}m.csv")
        large.write_parquet(folder / f"{copies}m.parquet")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memory", action="store_true")
    parser.add_argument("--stream", help=argparse.SUPPRESS)
    parser.add_argument("--write", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.stream:
            stream(arguments.stream)
        elif arguments.write:
            write_large(arguments.write)
        elif arguments.memory:
            # Every step has its own process, because a child inherits its parent's peak.
            subprocess.run([sys.executable, __file__, "--write", scratch], check=True)
            for file in ("1m.csv", "10m.csv", "1m.parquet", "10m.parquet"):
                command = [sys.executable, __file__, "--stream", f"{scratch}/{file}"]
                subprocess.run(command, check=True)
        else:
            compare(Path(scratch))
