"""Fill the report's template. Jinja escapes all text, so users' words stay words."""

import base64
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from spark_kmeans.model.tables import FEATURE_ROLES
from spark_kmeans.report import formats
from spark_kmeans.report.palette import colour_of, ink_on
from spark_kmeans.report.places import country_clusters
from spark_kmeans.report.plots import PLOTS
from spark_kmeans.report.result import Result

MOST_TRAITS, WEAKEST_TRAIT, MOST_MOVES = 4, 0.25, 10


def write_page(result: Result, pictures: Mapping[str, bytes]) -> str:
    run = _records(result.run.to_frame().T)[0]
    figures = defaultdict(list)
    for name, png in pictures.items():
        plot = PLOTS[name]
        figures[plot.section].append(
            {"name": name, "caption": plot.caption, "png": base64.b64encode(png).decode()}
        )
    columns = result.columns.assign(is_used=result.columns["role"].isin(FEATURE_ROLES))
    return _template().render(
        run=run,
        source=_file_name(run["input"] or ""),
        segments=_records(result.clusters),
        traits=_traits(result),
        metrics=_records(result.metrics),
        columns=_records(columns.sort_values(["is_used", "importance"], ascending=False)),
        migration=_migration(result),
        unmatched=country_clusters(result)[1],
        notices=json.loads(run["notices"] or "[]"),
        details={
            name: list(_flatten(json.loads(run[name] or "{}")))
            for name in ("settings", "versions", "seconds")
        },
        sample_rows=len(result.sample),
        figures=figures,
        show=result.show,
    )


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("spark_kmeans.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for format_ in (formats.number, formats.percent, formats.whole, formats.score, formats.counted):
        environment.filters[format_.__name__] = format_
    environment.globals.update(colour_of=colour_of, ink_on=ink_on)
    return environment.get_template("report.html.jinja")


def _file_name(path: str) -> str:
    """The last part only: folders and a URL's query are nobody else's business."""
    return re.split(r"[/\\]", re.sub(r"\?\w+=.*", "", path).rstrip("/\\"))[-1]


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows with None for every kind of null."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _traits(result: Result) -> dict[int, list[dict[str, Any]]]:
    """Each cluster's clearest differences from the whole table, one for a column at most."""
    traits = result.traits[result.traits["effect"].abs() >= WEAKEST_TRAIT]
    # What a cluster is says more than what it is not, so a level that it lacks counts half.
    is_lack = traits["level"].notna() & (traits["effect"] < 0)
    weights = traits["effect"].abs() * is_lack.map({True: 0.5, False: 1.0})
    ranked = traits.assign(weight=weights).sort_values("weight", ascending=False, kind="stable")
    clearest = ranked.drop_duplicates(["cluster", "column"]).groupby("cluster").head(MOST_TRAITS)
    by_cluster = defaultdict(list)
    for trait in _records(clearest):
        by_cluster[trait["cluster"]].append(
            {**trait, "is_used": result.is_feature(trait["column"])}
        )
    return by_cluster


def _migration(result: Result) -> dict[str, Any] | None:
    if result.migration is None:
        return None
    flows = result.migration.dropna(subset=["previous_cluster", "cluster"])
    flows = flows.astype({"previous_cluster": int, "cluster": int})
    if not flows["rows"].sum():
        return None
    flows["share"] = flows["rows"] / flows.groupby("previous_cluster")["rows"].transform("sum")
    flows["name"] = flows["cluster"].map(result.names)
    moves = flows[(flows["previous_cluster"] != flows["cluster"]) & (flows["rows"] > 0)]
    earlier = dict(zip(flows["previous_cluster"], flows["previous_name"].fillna(""), strict=True))
    return {
        "kept": 1 - moves["rows"].sum() / flows["rows"].sum(),
        "moves": _records(moves.nlargest(MOST_MOVES, "rows")),
        "new": {number: name for number, name in result.names.items() if number not in earlier},
        "retired": {number: name for number, name in earlier.items() if number not in result.names},
    }


def _flatten(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Nested settings as dotted keys, without those that are not set."""
    for key, value in tree.items():
        if isinstance(value, dict) and key == "options":
            # A data source's options may hold a password, and reports get passed around.
            yield from ((f"{prefix}{key}.{option}", "(not shown)") for option in value)
        elif isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        elif isinstance(value, float):
            yield prefix + key, formats.number(value, digits=4)
        elif value is not None and value != []:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            yield prefix + key, text
