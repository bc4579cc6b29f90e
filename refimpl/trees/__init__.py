"""The trees package."""
