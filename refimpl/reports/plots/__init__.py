"""Plots that take and return matplotlib axes."""
