"""Learn the centre and the unit of each feature, and the principal components."""

import numpy as np

from spark_kmeans.errors import InputError
from spark_kmeans.model.plan import Category, Dummy, Number, Projection
from spark_kmeans.prepare.fills import quantiles


def scaled(
    number: Number, values: np.ndarray, weights: np.ndarray, method: str, weight: float
) -> Number:
    values = number.compress(values)
    center, spread = _mean_and_deviation(values, weights)
    if method == "robust":
        low, center, high = quantiles(values, weights, [0.25, 0.5, 0.75]).tolist()
        spread = high - low or spread  # a column that is mostly one value has no quartiles
    elif method == "minmax":
        center, spread = float(values.min()), float(np.ptp(values))
    elif method == "none":
        center, spread = 0.0, 1.0
    is_rounding = spread <= 1e-12 * abs(center)
    return number.model_copy(
        update={"center": center, "factor": weight / (1.0 if is_rounding else spread)}
    )


def with_dummies(
    category: Category, codes: np.ndarray, weights: np.ndarray, mode: str, weight: float
) -> Category:
    """Every level gets a dummy; the pool and the gaps only if some row has them."""
    totals = np.bincount(codes, weights, minlength=category.missing + 1)
    dummies = []
    for code, total in enumerate(totals.tolist()):
        if code >= category.other and not total:
            continue
        center, spread = 0.0, 1.0
        if mode == "standard":
            center, spread = _mean_and_deviation(
                np.array([0, 1]), np.array([totals.sum() - total, total])
            )
        dummies.append(
            Dummy(code=code, center=center, factor=weight / (spread if spread > 1e-6 else 1.0))
        )
    return category.model_copy(update={"dummies": tuple(dummies)})


def principal_axes(
    points: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the (d,) mean, the (d, d) axes as rows, and their (d,) variances, largest first."""
    mean = np.average(points, axis=0, weights=weights)
    centred = (points - mean) * np.sqrt(weights / weights.sum())[:, None]
    variances, columns = np.linalg.eigh(centred.T @ centred)
    axes = columns.T[::-1]
    signs = np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])
    return mean, axes * signs[:, None], variances[::-1].clip(0)


def projection(points: np.ndarray, weights: np.ndarray, wanted: int | float) -> Projection:
    mean, axes, variances = principal_axes(points, weights)
    if isinstance(wanted, float):
        wanted = int(np.searchsorted(variances.cumsum(), wanted * variances.sum())) + 1
    elif wanted > len(axes):
        raise InputError(
            f"prepare.pca is {wanted}, but there are only {len(axes)} features. Lower it."
        )
    return Projection(mean=mean.tolist(), components=axes[:wanted].tolist())


def _mean_and_deviation(values: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """With n - 1, as in MLlib's StandardScaler."""
    mean = np.average(values, weights=weights)
    return float(mean), float(np.sqrt(weights @ (values - mean) ** 2 / max(weights.sum() - 1, 1)))
