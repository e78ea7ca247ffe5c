"""Open a saved model."""

from spark_kmeans.errors import InputError
from spark_kmeans.model.saved import MODEL_FILE, SavedModel
from spark_kmeans.storage import Location
from spark_kmeans.storage.output import Manifest, is_publishing, open_output


def read_model(place: Location) -> SavedModel:
    """From an output folder, from any folder with a model.json, or from that file itself."""
    file = place if place.is_file() else place / MODEL_FILE
    if file != place and (is_publishing(place) or not file.is_file()):
        check_is_fit(place, open_output(place))
        if not file.is_file():
            raise InputError(f"{file} is missing. Restore it, or fit again.")
    return SavedModel.from_bytes(file.read(), str(file))


def check_is_fit(folder: Location, manifest: Manifest | None) -> Manifest:
    if manifest is None or manifest.command != "fit":
        raise InputError(f"{folder} is the output of `score`. Give the folder that `fit` wrote.")
    return manifest
