"""The ensembles package."""
