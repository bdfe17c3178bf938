"""Real parts to test with, shared by the tests and the benchmarks."""
