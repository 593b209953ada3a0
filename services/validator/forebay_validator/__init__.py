"""Checks batches before anything is stored."""
