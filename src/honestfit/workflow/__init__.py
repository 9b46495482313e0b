"""The jobs: each turns a table into a result."""
