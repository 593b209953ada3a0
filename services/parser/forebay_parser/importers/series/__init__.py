"""Importers of time series."""
