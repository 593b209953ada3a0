"""Hourly, daily and monthly figures of readings."""
