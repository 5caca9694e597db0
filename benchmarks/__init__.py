"""Measurements beside other tools. docs/benchmarks.md holds the results."""
