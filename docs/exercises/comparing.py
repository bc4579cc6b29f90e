"""Write the two tools that the tests in this chapter stand on."""

import numpy as np


def midranks(values):
    """Each value's rank, from 1 for the smallest. Equal values share the mean of their ranks."""
    # Your code goes here.


def holm(pvalues):
    """Holm's adjusted p-values, in the order given.

    Of m p-values, multiply the smallest by m, the next by m - 1, and so on. Raise each to the
    largest product so far, and cap it at 1.
    """
    # Your code goes here.
