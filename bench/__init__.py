"""Ilium's benchmark suite. See docs/benchmark.md."""
