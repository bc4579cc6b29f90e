"""The drift package."""
