"""Fixtures that only the benchmarks compile. See ../README.md."""
