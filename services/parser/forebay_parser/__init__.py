"""Runs the importers that claim a file, in worker processes, and emits batches."""
