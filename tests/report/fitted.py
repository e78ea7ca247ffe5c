"""Output tables for the report's tests, made with scikit-learn and pandas instead of Spark."""

import json

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_samples

from spark_kmeans.model.tables import to_arrow

AXES = ["plot_x", "plot_y", "plot_z"]


def blobs(rows=200, columns=4, k=3):
    points, _ = make_blobs(rows, columns, centers=k, cluster_std=2, random_state=1)
    return pd.DataFrame(points, columns=[f"x{i}" for i in range(columns)])


def customers(rows=200, extra=0):
    """Numbers, a long tail, a date (in days), gaps and categories."""
    random = np.random.default_rng(0)
    group = random.choice(3, rows, p=[0.5, 0.3, 0.2])
    frame = pd.DataFrame(
        {
            "age": random.normal(28 + 16 * group, 5).round(),
            "spend": random.lognormal(5 + 1.3 * group, 0.7),
            "joined": random.normal(19_800 - 700 * group, 200).round(),
            "plan": np.array(["basic", "plus", "pro"])[(group + (random.random(rows) < 0.2)) % 3],
            "churned": np.where(random.random(rows) < 0.4 - 0.15 * group, "yes", "no"),
        }
    )
    frame.loc[::10, "age"] = np.nan
    return frame.join(blobs(rows, extra, 8)) if extra else frame


def fit(frame, k=3, *, dates=("joined",), ignored=("churned",), country=None, names=None):
    """The tables of a fit, as they come back from Parquet."""
    numbers = frame.select_dtypes("number").astype(float)
    levels = [(c, v) for c in frame if c not in numbers for v in sorted(frame[c].dropna().unique())]
    keys = [(column, None) for column in numbers] + levels
    wide = pd.DataFrame(np.column_stack([numbers, *(frame[c] == v for c, v in levels)]))
    deviations = wide.std(ddof=0).replace(0, np.nan)
    used = [i for i, (column, _) in enumerate(keys) if column not in ignored]
    points = ((wide - wide.mean()) / deviations).fillna(0)[used].to_numpy()
    model = KMeans(k, n_init=1, random_state=0).fit(points)
    labels, sizes = model.labels_, np.bincount(model.labels_, minlength=k)
    pca = PCA(min(3, *points.shape), random_state=0).fit(points)

    def on_axes(rows):
        return pd.DataFrame(pca.transform(rows)).reindex(columns=range(3)).set_axis(AXES, axis=1)

    means = wide.groupby(labels).mean().reindex(range(k))
    effects = (means - wide.mean()) / deviations
    profiles = pd.DataFrame(keys * k, columns=["column", "level"]).assign(
        cluster=np.repeat(range(k), len(keys)),
        mean=means.to_numpy().ravel(),
        overall_mean=np.tile(wide.mean(), k),
        effect=effects.to_numpy().ravel(),
    )
    explained = (effects**2).mul(sizes / len(frame), axis=0).sum()
    columns = (
        numbers.agg(["mean", "std", "min", "max"]).T if len(numbers.columns) else numbers.T[[]]
    )
    columns = columns.reindex(frame.columns).assign(
        column=frame.columns,
        role=[
            "ignored"
            if c in ignored
            else "date"
            if c in dates
            else "numeric"
            if c in numbers
            else "categorical"
            for c in frame
        ],
        type=["date" if c in dates else "number" if c in numbers else "text" for c in frame],
        transform=["z-score" if c in numbers else "one-hot" for c in frame],
        missing=frame.isna().sum(),
        importance=explained.groupby([column for column, _ in keys]).mean(),
    )
    silhouettes = np.full(len(frame), np.nan)
    if 1 < k < len(frame):
        silhouettes[:1000] = silhouette_samples(points[:1000], labels[:1000])
    matrix = numbers.iloc[:, :200].corr()
    first, second = np.triu_indices(len(matrix), 1)
    ks = np.arange(max(1, k - 5), k + 6)
    tables = {
        "run": pd.DataFrame([_run(len(frame), k)]),
        "clusters": on_axes(model.cluster_centers_).assign(
            cluster=range(k),
            name=names or [f"High {keys[i][0]}" for i in effects.fillna(0).idxmax(axis=1)],
            size=sizes,
            share=sizes / len(frame),
            outliers=0,
            silhouette=pd.Series(silhouettes).groupby(labels).mean(),
            stability=np.linspace(0.98, 0.55, k),
            rule=f'"{frame.columns[0]}" > 41.5 AND "{frame.columns[-1]}" <= 3',
            rule_precision=0.93,
            rule_recall=0.88,
        ),
        "centroids": profiles[~profiles["column"].isin(ignored)].rename(columns={"mean": "value"}),
        "metrics": pd.DataFrame(
            {
                "k": ks,
                "wcss": model.inertia_ * np.maximum(k / ks, (k / ks) ** 0.2),
                "distortion": k / ks,
                "silhouette": 0.7 - 0.04 * abs(ks - k),
                "silhouette_euclidean": 0.5 - 0.03 * abs(ks - k),
                "calinski_harabasz": 2400 - 150.0 * abs(ks - k),
                "davies_bouldin": 0.8 + 0.1 * abs(ks - k),
                "stability": 0.95 - 0.05 * abs(ks - k),
                "is_elbow": ks == k,
                "is_chosen": ks == k,
            }
        ),
        "profiles": profiles,
        "columns": columns,
        "correlations": pd.DataFrame(
            {
                "column_a": matrix.index[first],
                "column_b": matrix.index[second],
                "correlation": matrix.to_numpy()[first, second],
            }
        ),
        "sample": pd.concat([numbers, frame.drop(columns=numbers.columns), on_axes(points)], axis=1)
        .copy()
        .assign(
            cluster=labels,
            distance=model.transform(points).min(axis=1),
            is_outlier=abs(points).max(axis=1) > 6,
            row_silhouette=silhouettes,
            map_country=country,
        ),
    }
    return {name: to_arrow(name, table, "run-1").to_pandas() for name, table in tables.items()}


def with_migration(tables, flows):
    """Add flows, each (previous cluster, cluster, rows)."""
    table = pd.DataFrame(flows, columns=["previous_cluster", "cluster", "rows"])
    table["previous_name"] = [f"Earlier {number}" for number in table["previous_cluster"]]
    return {**tables, "migration": to_arrow("migration", table, "run-1").to_pandas()}


def _run(rows, k):
    return {
        "created_at": pd.Timestamp("2026-03-01 12:00", tz="UTC"),
        "input": "data/customers.csv",
        "rows": rows,
        "rows_dropped": 0,
        "outliers": 0,
        "k": k,
        "runner_up": k + 1,
        "choice": f"Most of the indices prefer {k} clusters.",
        "verdict": "natural",
        "verdict_reason": "The clusters are further apart than those of any reference table.",
        "seed": 7,
        "notices": json.dumps(["Gaps were filled with the mean."]),
        "settings": json.dumps({"prepare": {"scale": "standard", "pca": None}}),
        "versions": json.dumps({"spark": "4.0.0"}),
        "seconds": json.dumps({"read": 1.234567}),
    }
