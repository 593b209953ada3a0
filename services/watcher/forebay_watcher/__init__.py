"""Finds finished files in watched folders and makes jobs of them."""
