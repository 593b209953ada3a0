"""What the benchmarks put in a home's `plugins/`."""
