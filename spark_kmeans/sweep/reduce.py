"""Smaller stand-ins for a table: fewer rows, or fewer columns."""

import numpy as np

POWER_ITERATIONS = 3
SPARE_AXES = 8  # the last axes of a randomised decomposition are the least accurate


def coreset(
    weights: np.ndarray,
    labels: np.ndarray,
    squares: np.ndarray,
    size: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Draw `size` rows, and give them weights under which sums stay unbiased.

    `labels` and `squares` (squared distances) come from any rough clustering. A row's chance grows
    with its share of the weight, of its own cluster and of the cost, so small and far groups stay.
    """
    if len(weights) <= size:
        return np.arange(len(weights)), weights
    shares = weights, weights / np.bincount(labels, weights)[labels], weights * squares
    importance = sum(share / share.sum() for share in shares if share.any())
    # Priority sampling (Duffield, Lund and Thorup): no row is drawn twice.
    priority = importance / (1 - rng.random(len(weights)))
    ranked = np.argpartition(-priority, size)
    rows = np.sort(ranked[:size])
    return rows, weights[rows] * np.maximum(1, priority[ranked[size]] / np.take(importance, rows))


def leading_axes(
    centred: np.ndarray, weights: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Return (d, count) orthonormal axes of nearly the largest weighted variance."""
    axes = rng.standard_normal((centred.shape[1], count + SPARE_AXES))
    for _ in range(POWER_ITERATIONS):
        axes = np.linalg.qr(centred.T @ (weights[:, None] * (centred @ axes)))[0]
    scores = centred @ axes
    rotation = np.linalg.eigh(scores.T @ (weights[:, None] * scores))[1]
    return axes @ rotation[:, ::-1][:, :count]


def narrow(
    points: np.ndarray, weights: np.ndarray, columns: int, rng: np.random.Generator
) -> np.ndarray:
    """Centre the rows and, if they are wider than `columns`, keep that many principal axes."""
    centred = points - weights @ points / weights.sum()
    if points.shape[1] <= columns:
        return centred
    return centred @ leading_axes(centred, weights, columns, rng)
