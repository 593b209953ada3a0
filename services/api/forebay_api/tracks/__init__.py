"""Positions on a map."""
