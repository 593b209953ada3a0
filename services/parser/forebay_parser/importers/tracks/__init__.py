"""Importers of vehicle tracks, and of what was seen and said along them."""
