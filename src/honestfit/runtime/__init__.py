"""Threads, progress and safe output files."""
