"""Commands that work on a finished output, with no Spark: plot and rename."""

from collections.abc import Mapping

import pyarrow as pa

from spark_kmeans.errors import InputError, listing
from spark_kmeans.model.saved import MODEL_FILE
from spark_kmeans.publish.model import check_is_fit, read_model
from spark_kmeans.publish.tables import read_tables, write_report, write_tables
from spark_kmeans.storage import Location
from spark_kmeans.storage.output import amended


def plot(folder: Location) -> list[str]:
    """Draw the plots and the report again, and return their names."""
    with amended(folder) as stage:
        return write_report(stage, read_tables(folder, check_is_fit(folder, stage.previous)))


def rename(folder: Location, names: Mapping[int, str]) -> dict[int, str]:
    """Give clusters new names in the model, the tables and the report, and return all names."""
    with amended(folder) as stage:
        manifest, model = check_is_fit(folder, stage.previous), read_model(folder)
        if unknown := sorted(set(names) - set(model.clusters)):
            raise InputError(
                f"There is no cluster {listing(unknown)}. "
                f"Choose from: {listing(sorted(model.clusters), 40)}."
            )
        model = model.with_names(dict(names))
        given = list(model.names.values())
        if shared := sorted({name for name in given if given.count(name) > 1}):
            raise InputError(
                f"Two clusters would be called {listing(shared)}. Give each its own name."
            )

        tables = read_tables(folder, manifest)
        clusters = tables["clusters"]
        renamed = pa.array(
            [model.names[number] for number in clusters["cluster"].to_pylist()], pa.string()
        )
        tables["clusters"] = clusters.set_column(
            clusters.column_names.index("name"), "name", renamed
        )
        write_tables(stage, {"clusters": tables["clusters"]})
        stage.write(MODEL_FILE, model.to_bytes())
        if "report.html" in manifest.files:
            write_report(stage, tables)
    return dict(sorted(model.names.items()))
