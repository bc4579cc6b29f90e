import numpy as np


def least_regret(scores):
    regret = scores.max(axis=0) - scores
    return np.argmin(regret.max(axis=1))
