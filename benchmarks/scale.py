"""Time and memory as files grow, and two Dask workers against one.

    python benchmarks/scale.py [--only WORD ...]

Writes about 1 GB of generated files to a temporary folder.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from measuring import HONESTFIT, time_command
from speed_tables import flood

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


def growth(folder):
    for command in ("ladder", "audit"):
        for rows in (MILLION, 10 * MILLION):
            name = f"{command}, {rows:,} × 20, `--memory 500MB`"
            run(name, command, flood_file(folder, rows), "--memory", "500MB")


def order_3(folder):
    run(
        "ladder, 1,117,957 × 20, `--order 3`", "ladder", flood_file(folder, 1_117_957), "--order", 3
    )


def planted(folder):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(100_000, 80))
    y = x[:, 0] + x[:, 17] * x[:, 42] * x[:, 66] + rng.normal(size=len(x))
    pl.DataFrame(x).with_columns(y=y).write_parquet(path := folder / "planted.parquet")
    result = run("audit, 100,000 × 80 with a triple (best R² 0.667)", "audit", path)
    chosen = next(c for c in result["candidates"] if c["name"] == result["recommended"]["name"])
    print(f"| its leading terms: {', '.join(list(chosen['terms'])[:2])} | | | |")


def workers(folder):
    from distributed import LocalCluster

    path = flood_file(folder, 10 * MILLION)
    for count in (1, 2):
        with LocalCluster(
            n_workers=count, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster:
            name = f"ladder, 10,000,000 × 20, {count} Dask worker{'s' * (count > 1)}"
            run(name, "ladder", path, "--scheduler", cluster.scheduler_address)


def main():
    jobs = {job.__name__: job for job in (growth, order_3, planted, workers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=jobs, default=list(jobs))
    print("| job | seconds | peak MB | R² |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name in parser.parse_args().only:
            jobs[name](Path(folder))


if __name__ == "__main__":
    main()
