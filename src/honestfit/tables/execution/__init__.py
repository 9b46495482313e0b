"""Where a pass over a table runs: on local threads, or on a Dask cluster."""
