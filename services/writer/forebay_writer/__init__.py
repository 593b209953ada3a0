"""Commits each file in one transaction, and publishes results and reports."""
