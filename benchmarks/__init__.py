"""Benchmarks, and the inputs that they need."""
