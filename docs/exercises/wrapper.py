"""Write the two things that every trial of a search needs: an amount, and a score."""

import numpy as np


def smote_count(n_minority, n_majority, ratio):
    """How many new rows bring the minority to `ratio` times the majority; 0 if it is there.

    Round to the nearest whole row, and halves upwards. Beware: 0.29 * 100 is not 29 in floats.
    """
    # Your code goes here.


def weighted_auroc(y, scores, weights):
    """AUROC as if each row were there `weights` times, without copying any.

    A tie counts as half. Raise ValueError if either class has no weight.
    """
    # Your code goes here.
