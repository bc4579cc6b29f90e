import numpy as np


def brier(y, p):
    return np.mean((p - y) ** 2)
