"""Reading and writing tables."""

import os

# polars otherwise panics on a zone such as +05:30. Times are stored in UTC whatever their zone.
os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
