"""Fetches sources on their schedule, and makes jobs of what has changed."""
