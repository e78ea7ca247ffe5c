"""The fit: read, prepare, sweep, choose, count and describe."""

from contextlib import ExitStack

import numpy as np

from spark_kmeans.assign.label import label
from spark_kmeans.assign.numbering import by_size, like_previous, with_previous
from spark_kmeans.choose.stability import cluster_stability
from spark_kmeans.choose.verdict import judge
from spark_kmeans.config.settings import Settings
from spark_kmeans.describe import profiles
from spark_kmeans.describe.clusters import clusters_table, migration_table
from spark_kmeans.describe.drift import baseline
from spark_kmeans.describe.names import name_clusters
from spark_kmeans.describe.portrait import Portrait
from spark_kmeans.describe.totals import Totals, count_totals
from spark_kmeans.errors import counted
from spark_kmeans.model.saved import Centre, Reading, SavedModel
from spark_kmeans.pipeline.outcome import Outcome
from spark_kmeans.pipeline.progress import Progress
from spark_kmeans.pipeline.search import Chosen, choose, run_sweep
from spark_kmeans.prepare.explain import settled_columns
from spark_kmeans.prepare.learn import Prepared, prepare
from spark_kmeans.prepare.requests import columns_in
from spark_kmeans.read.table import Opener, Table, read_table
from spark_kmeans.read.wants import for_fitting
from spark_kmeans.spark.frames import kinds
from spark_kmeans.spark.threads import background


def read_and_prepare(
    opener: Opener, settings: Settings, progress: Progress, caches: ExitStack
) -> tuple[Table, Prepared]:
    with progress.stage("read"):
        table = read_table(
            opener, settings.input, for_fitting(settings.columns, settings.input.query), caches
        )
    progress.tell(table.notices)
    with progress.stage("prepare"):
        prepared = prepare(table, settings)
    progress.tell(prepared.notices)
    return table, prepared


def fit(
    opener: Opener,
    settings: Settings,
    previous: SavedModel | None,
    progress: Progress,
    caches: ExitStack,
) -> Outcome:
    table, prepared = read_and_prepare(opener, settings, progress, caches)
    frame = table.frame
    if previous:
        frame, notices = with_previous(frame, previous)
        progress.tell(notices)
    with progress.stage("sweep"):
        sweep, notices = run_sweep(table.frame, prepared, settings.cluster)
    progress.tell(notices)

    with background() as pool:
        with progress.stage("choose"):
            chosen = choose(table.frame, sweep, settings.cluster, pool)
        with progress.stage("describe"):
            sweep, geometry, seed = chosen.sweep, chosen.geometry, settings.cluster.seed
            portrait = Portrait(sweep.prepared, geometry, len(sweep.points))
            rules = portrait.rules()
            # The sizes decide the clusters' numbers, so they are counted before labels are written.
            counting = pool.submit(count_totals, frame, geometry, sweep.prepared, rules, previous)
            verdict = judge(
                sweep.points, sweep.weights, geometry.coordinates, sweep.categories, seed
            )
            stability = cluster_stability(sweep.points, sweep.weights, geometry.coordinates, seed)
            sample, placed = portrait.shown()
            correlations = profiles.correlations_table(sweep.prepared, len(sweep.points))
            totals = counting.result()

            model = _model(progress.run_id, table, settings, chosen, portrait, totals, previous)
            tables = {
                "centroids": profiles.centroids_table(model),
                "metrics": chosen.metrics(),
                "clusters": clusters_table(
                    model, totals, rules, placed.assign(stability=stability)
                ),
                "profiles": profiles.profiles_table(
                    sweep.prepared, totals, model.clusters, portrait.medians()
                ),
                "columns": profiles.columns_table(
                    sweep.prepared,
                    kinds(table.frame),
                    totals,
                    portrait.importance,
                    settings.prepare,
                ),
                "correlations": correlations,
                "sample": sample.assign(cluster=np.array(model.clusters)[sample.cluster]),
            }
            if previous:
                tables["migration"] = migration_table(model, previous, totals)
    progress.tell(_remarks(chosen, totals))
    facts = {
        "runner_up": chosen.choice.runner_up,
        "choice": chosen.choice.reason,
        "verdict": verdict.verdict,
        "verdict_reason": verdict.reason,
        "seed": seed,
    }
    return Outcome(
        "fit",
        model,
        label(table.frame, model),
        table.renamed,
        totals.sizes,
        tables,
        facts,
        settings,
        progress,
    )


def _model(
    run_id: str,
    table: Table,
    settings: Settings,
    chosen: Chosen,
    portrait: Portrait,
    totals: Totals,
    previous: SavedModel | None,
) -> SavedModel:
    geometry, prepared, sizes = chosen.geometry, chosen.sweep.prepared, totals.sizes
    numbers, earlier, retired = by_size(sizes.rows), {}, set[int]()
    if previous and totals.shared is not None:
        numbers, earlier = like_previous(totals.shared, sizes.rows, previous), previous.names
        retired = {*previous.retired, *previous.clusters} - {*numbers}
    kept = {i: earlier[number] for i, number in enumerate(numbers) if number in earlier}
    names = name_clusters(
        geometry.plan, geometry.plan.unproject(geometry.coordinates), *portrait.inliers(), kept
    )

    conditions = columns_in(prepared.sample.conditions.columns, table.frame.columns)
    needed = {field.column for field in geometry.plan.inputs} | {*conditions}
    return SavedModel(
        run_id=run_id,
        plan=geometry.plan,
        centres=tuple(
            Centre(cluster=number, name=name, coordinates=centre.coordinates)
            for number, name, centre in zip(numbers, names, geometry.centres, strict=True)
        ),
        outlier_distance=geometry.outlier_distance,
        retired=tuple(sorted(retired)),
        baseline=baseline(geometry.plan, prepared.sample, sizes),
        reading=Reading(
            styles=dict(table.styles),
            missing=settings.input.missing,
            query=settings.input.query,
            renamed={
                new: old for new, old in table.renamed.items() if new in needed and old.strip()
            },
            conditions=conditions,
        ),
        columns=settled_columns(prepared.roles, kinds(table.frame), settings.columns),
        prepare=settings.prepare,
    )


def _remarks(chosen: Chosen, totals: Totals) -> list[str]:
    outliers, dropped = int(totals.sizes.outliers.sum()), totals.sizes.dropped
    remarks = []
    if chosen.choice.at_range_end:
        remarks.append(f"k = {chosen.choice.k} is at the end of the range; try a wider --k.")
    if outliers:
        remarks.append(f"Flagged {counted(outliers, 'outlier')}: labelled, but not in the centres.")
    if dropped:
        remarks.append(
            f"The fill rules drop {counted(dropped, 'row')}: in labels, with no cluster."
        )
    return remarks
