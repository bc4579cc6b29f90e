"""Choose a model without knowing which scenario will come."""

import numpy as np


def least_regret(scores):
    """The position of the model whose largest regret is least; of equals, the first.

    `scores` is (models, scenarios), and higher is better.
    """
    # Your code goes here.
