"""Time and memory as files grow, and two Dask workers against one.

    python benchmarks/scale.py [--only WORD ...] [--scale SHARE]

Writes about 1 GB of generated files to a temporary folder.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from measuring import HONESTFIT, time_command
from speed_tables import flood, scaled, table

MILLION = 1_000_000


def flood_file(folder, rows):
    path = folder / f"flood{rows}.csv"
    if not path.exists():
        with path.open("wb") as stream:
            for start in range(0, rows, MILLION):
                x, y = flood(min(MILLION, rows - start), seed=start)
                frame = pl.DataFrame(x.astype(np.int64)).with_columns(y=y.round(5))
                frame.with_row_index("id", start).write_csv(stream, include_header=not start)
    return path


def run(name, command, path, *options):
    timing = time_command(HONESTFIT, command, path, "--target", "y", "--json", *options, most=1)
    result = json.loads(timing.answer)
    r2 = result["recommended"]["r2"] if command == "audit" else result["ladder"][-1]["loo"]["r2"]
    print(f"| {name} | {timing.seconds:.1f} | {timing.megabytes:,.0f} | {r2:.6f} |", flush=True)
    return result


def growth(folder, scale):
    for job in ("ladder", "audit --quick"):
        for rows in (scaled(MILLION, scale), scaled(10 * MILLION, scale)):
            command, *options = f"{job} --memory 500MB".split()
            name = f"`{job} --memory 500MB`, {rows:,} × 20"
            run(name, command, flood_file(folder, rows), *options)


def blend(folder, scale):
    """The default audit, whose neighbours and trees must also keep within the memory."""
    for rows in (scaled(MILLION // 10, scale), scaled(MILLION, scale)):
        name = f"`audit --memory 500MB`, {rows:,} × 20"
        run(name, "audit", flood_file(folder, rows), "--memory", "500MB")


def levels(folder, scale):
    rows, path = scaled(MILLION, scale), folder / "levels.parquet"
    for count in (rows // 50, rows // 5):
        table(rows, 5, (count,)).write_parquet(path)
        name = f"`audit --quick --memory 500MB`, {rows:,} × 5 and {count:,} levels"
        run(name, "audit", path, "--quick", "--memory", "500MB")


def order_3(folder, scale):
    rows = scaled(1_117_957, scale)
    run(f"`ladder --order 3`, {rows:,} × 20", "ladder", flood_file(folder, rows), "--order", 3)


def planted(folder, scale):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(scaled(100_000, scale), 80))
    y = x[:, 0] + x[:, 17] * x[:, 42] * x[:, 66] + rng.normal(size=len(x))
    pl.DataFrame(x).with_columns(y=y).write_parquet(path := folder / "planted.parquet")
    result = run(f"`audit`, {len(x):,} × 80 with a triple (best R² 0.667)", "audit", path)
    prior = next(each for each in result["candidates"] if each["name"] == "prior")
    print(f"| the prior's leading terms: {', '.join(list(prior['terms'])[:2])} | | | |")


def workers(folder, scale):
    from distributed import LocalCluster

    rows = scaled(10 * MILLION, scale)
    path = flood_file(folder, rows)
    for count in (1, 2):
        with LocalCluster(
            n_workers=count, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster:
            for job in ("ladder", "audit --quick"):
                command, *options = job.split()
                name = f"`{job}`, {rows:,} × 20, Dask workers: {count}"
                run(name, command, path, *options, "--scheduler", cluster.scheduler_address)


def main():
    jobs = {job.__name__: job for job in (growth, blend, levels, order_3, planted, workers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=jobs, default=list(jobs))
    parser.add_argument("--scale", type=float, default=1.0, help="the share of rows, for a trial")
    options = parser.parse_args()
    print("| job | seconds | peak MB | R² |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name in options.only:
            jobs[name](Path(folder), options.scale)


if __name__ == "__main__":
    main()
