"""Starts Layover and its counterparts on loopback, for the tests and the benchmarks."""
