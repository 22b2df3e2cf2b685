"""Hornbeam beside its peers. Run `python -m benchmarks`."""
