"""Benchmarks: see docs/contributing.md."""
