import numpy as np


def midranks(values):
    return [np.sum(values < value) + (np.sum(values == value) + 1) / 2 for value in values]


def holm(pvalues):
    order = np.argsort(pvalues)
    products = pvalues[order] * np.arange(len(pvalues), 0, -1)
    adjusted = np.empty(len(pvalues))
    adjusted[order] = np.minimum(np.maximum.accumulate(products), 1)
    return adjusted
