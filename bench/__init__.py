"""Ilium's benchmark suite. See bench/README.md."""
