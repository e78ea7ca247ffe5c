"""Open a saved model."""

from spark_kmeans.errors import InputError
from spark_kmeans.model.saved import MODEL_FILE, SavedModel
from spark_kmeans.storage import Location
from spark_kmeans.storage.output import is_publishing, open_output


def read_model(place: Location) -> SavedModel:
    """From an output folder, from any folder with a model.json, or from that file itself."""
    file = place if place.is_file() else place / MODEL_FILE
    if file != place and (is_publishing(place) or not file.is_file()):
        if open_output(place).command == "score":
            raise InputError(f"{place} is the output of `score`. Give the folder that `fit` wrote.")
        if not file.is_file():
            raise InputError(f"{file} is missing. Restore it, or fit again.")
    return SavedModel.from_bytes(file.read(), str(file))
