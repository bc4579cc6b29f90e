"""The talk's experiments, rerun piece by piece, and a verdict on each of its conclusions."""
