"""Graphs of triples: their terms and their releases."""
