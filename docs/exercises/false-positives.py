"""Work out what a positive result is worth."""


def positive_predictive_value(prevalence, sensitivity, specificity):
    """The chance that a flagged row is positive. Somebody is always flagged."""
    # Your code goes here.
