"""The costs package."""
