"""What a refit takes over from the model before it."""

from spark_kmeans.config.load import Layer
from spark_kmeans.model.saved import SavedModel


def inherited(previous: SavedModel | None) -> Layer:
    """Settings that any file, --set or flag overrides."""
    if previous is None:
        return {}
    return {
        "input": {"query": previous.reading.query, "missing": previous.reading.missing},
        "columns": previous.columns.model_dump(),
        "prepare": previous.prepare.model_dump(),
        "cluster": {"k": len(previous.centres)},
    }
