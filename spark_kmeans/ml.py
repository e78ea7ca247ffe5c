"""A stage for `pyspark.ml.Pipeline`."""

import json
from collections.abc import Iterable
from typing import Any

from pyspark import ml
from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable
from pyspark.sql import DataFrame

from spark_kmeans import api
from spark_kmeans.config.load import build, from_keywords
from spark_kmeans.model.saved import SavedModel


class SparkKMeansModel(ml.Model, DefaultParamsReadable, DefaultParamsWritable):
    """Adds the label columns. `result` has the fit's tables, and is not saved with it."""

    model: Param[str] = Param(
        Params._dummy(), "model", "model.json's text", TypeConverters.toString
    )

    def __init__(self, fitted: api.Model | None = None) -> None:
        super().__init__()
        self.result = fitted if isinstance(fitted, api.Result) else None
        if fitted is not None:
            self._set(model=fitted.saved.to_bytes().decode())

    def _transform(self, dataset: DataFrame) -> DataFrame:
        saved = SavedModel.from_bytes(self.getOrDefault(self.model).encode())
        return api.Model(saved).transform(dataset)


class SparkKMeans(ml.Estimator[SparkKMeansModel], DefaultParamsReadable, DefaultParamsWritable):
    """Takes the keywords of `spark_kmeans.fit`, but for `previous`."""

    k: Param[Any] = Param(Params._dummy(), "k", "a number, a list, or a range such as '2..12'")
    settings: Param[str] = Param(
        Params._dummy(), "settings", "all others, as JSON", TypeConverters.toString
    )

    def __init__(self, *, k: int | str | Iterable[int] | None = None, **keywords: Any) -> None:
        super().__init__()
        checked = build(from_keywords({"k": k, **keywords}))
        self._set(k=list(checked.cluster.k), settings=checked.model_dump_json(exclude_unset=True))

    def _fit(self, dataset: DataFrame) -> SparkKMeansModel:
        sections = json.loads(self.getOrDefault(self.settings))
        return SparkKMeansModel(api.fit(dataset, k=self.getOrDefault(self.k), **sections))
