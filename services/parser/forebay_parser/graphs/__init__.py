"""Runs the parse of a graph source, and traces its triples to their lines."""
