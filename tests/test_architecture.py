"""Imports point one way: a package may import only those listed after it."""

import ast

from tests.helpers import ROOT

LAYERS = [
    "__main__", "cli", "ml", "api", "pipeline", "publish", "report", "describe", "assign", "choose",
    "prepare", "sweep", "sample", "read", "spark", "expressions", "storage", "geo", "model",
    "config", "demo", "errors",
]  # fmt: skip
WITHOUT_SPARK = {"report", "geo", "choose", "expressions", "model", "config"}


def imports():
    for path in (ROOT / "spark_kmeans").rglob("*.py"):
        layer = path.relative_to(ROOT / "spark_kmeans").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                yield from ((layer, f"{node.module}.{name.name}".split(".")) for name in node.names)
            elif isinstance(node, ast.Import):
                yield from ((layer, name.name.split(".")) for name in node.names)


def test_no_layer_imports_one_above_it():
    pairs = {(layer, name[1]) for layer, name in imports() if name[0] == "spark_kmeans"}
    pairs = {(user, used) for user, used in pairs if user != "__init__" and used != "__version__"}
    assert {
        (user, used) for user, used in pairs if LAYERS.index(used) < LAYERS.index(user)
    } == set()


def test_numerical_and_plotting_code_knows_no_spark():
    assert not WITHOUT_SPARK & {layer for layer, name in imports() if name[0] == "pyspark"}
