"""Processes for work that may hang or die: importers, and whatever else a plug-in runs."""
