"""Lower the weight of categories that would cut real segments apart at random."""

from dataclasses import replace

from spark_kmeans.choose.outvoting import QUIET_WEIGHT, ROWS, outvoting_categories
from spark_kmeans.config.settings import Settings
from spark_kmeans.errors import listing
from spark_kmeans.prepare.learn import Prepared


def quieted(prepared: Prepared, settings: Settings) -> Prepared:
    """Settings that ask for a certain space, such as weights or raw units, get just that."""
    plan, given = prepared.plan, settings.prepare
    is_asked = settings.columns.weights or plan.pca or given.scale == "none"
    if is_asked or given.dummies != "plain" or not (plan.numbers and plan.categories):
        return prepared
    rows, weights = prepared.sample.subset(prepared.is_usable, ROWS)
    ks, seed = settings.cluster.k, settings.cluster.seed
    found = outvoting_categories(prepared.features(rows), weights, plan.blocks, ks, seed)
    if not found:
        return prepared
    categories = list(plan.categories)
    for i in found:
        dummies = [d.model_copy(update={"factor": QUIET_WEIGHT}) for d in categories[i].dummies]
        categories[i] = categories[i].model_copy(update={"dummies": tuple(dummies)})
    notice = (
        f"Gave {listing(categories[i].name for i in found)} a weight of {QUIET_WEIGHT}: unrelated "
        "to all other columns, they would cut up clear segments. columns.weights overrules this."
    )
    plan = plan.model_copy(update={"categories": tuple(categories)})
    return replace(prepared, plan=plan, notices=[*prepared.notices, notice])
