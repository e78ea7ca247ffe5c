"""K-means segmentation on Spark: `fit` a DataFrame, `load` a saved model."""

from typing import TYPE_CHECKING, Any

from spark_kmeans.errors import InputError

if TYPE_CHECKING:
    from spark_kmeans.api import Model, Result, fit, load

__all__ = ["InputError", "Model", "Result", "fit", "load"]
__version__ = "0.1.1"


def __getattr__(name: str) -> Any:
    """Import Spark on first use, so that `--help` and `plot` never do."""
    if name not in __all__:
        raise AttributeError(f"module 'spark_kmeans' has no attribute {name!r}")
    from spark_kmeans import api

    return getattr(api, name)
