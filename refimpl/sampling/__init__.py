"""The sampling package."""
