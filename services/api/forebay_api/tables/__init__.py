"""Rows as pages."""
