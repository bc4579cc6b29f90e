import numpy as np


def smote_count(n_minority, n_majority, ratio):
    wanted = int(round(ratio * n_majority, 9) + 0.5)
    return max(wanted - n_minority, 0)


def weighted_auroc(y, scores, weights):
    positives, negatives = scores[y == 1][:, None], scores[y == 0]
    pairs = np.outer(weights[y == 1], weights[y == 0])
    if not pairs.any():
        raise ValueError("both classes need some weight")
    return np.average((positives > negatives) + (positives == negatives) / 2, weights=pairs)
