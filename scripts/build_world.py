"""Regenerate spark_kmeans/geo/world.json from Natural Earth, as npm's world-atlas ships it.

npm pack world-atlas@2.0.2 && tar xzf world-atlas-2.0.2.tgz
python scripts/build_world.py package
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pycountry

TARGET = Path(__file__).parents[1] / "spark_kmeans" / "geo" / "world.json"
CREDIT = "Natural Earth (public domain), from world-atlas 2.0.2 (ISC, Michael Bostock)"
STEPS_PER_DEGREE = 50
TOLERANCE = 0.07  # Degrees: a third of a pixel on the world map.
SMALLEST_ISLAND = 0.06  # Square degrees.

WITHOUT_ISO_NUMBER = {
    "Kosovo": "XKX",
    "Somaliland": "Somaliland",
    "N. Cyprus": "Northern Cyprus",
    "Siachen Glacier": "Siachen Glacier",
    "Indian Ocean Ter.": "CXR",
}
# Natural Earth draws these as parts of another country; ISO 3166 and most tables list them apart.
# (drawn with, code, west, south, east, north)
TERRITORIES = [
    ("FRA", "GUF", -55, 1, -51, 7),
    ("FRA", "GLP", -62, 15.5, -60, 17),
    ("FRA", "MTQ", -62, 14, -60, 15.2),
    ("FRA", "REU", 55, -22, 56, -20),
    ("FRA", "MYT", 44, -14, 46, -12),
    ("NLD", "BES", -69, 11, -62, 18),
    ("NOR", "SJM", 5, 74, 40, 82),
    ("NOR", "SJM", -10, 70, -7, 72),
    ("NOR", "BVT", 2, -55, 4, -54),
    ("NZL", "TKL", -173, -10, -171, -8),
    ("CXR", "CCK", 96, -13, 98, -11),
]


def read_polygons(path: Path) -> Iterator[tuple[str, list[np.ndarray], np.ndarray]]:
    """Each polygon of a TopoJSON file: its country, its simplified rings, and its centre."""
    topology = json.loads(path.read_text(encoding="utf-8"))
    scale, shift = topology["transform"]["scale"], topology["transform"]["translate"]
    # Neighbours share an arc, so simplifying arcs rather than rings opens no cracks between them.
    arcs = [simplify(unwrap(np.cumsum(arc, axis=0) * scale + shift)) for arc in topology["arcs"]]
    for shape in topology["objects"]["countries"]["geometries"]:
        country = pycountry.countries.get(numeric=shape.get("id", ""))
        code = country.alpha_3 if country else WITHOUT_ISO_NUMBER.get(shape["properties"]["name"])
        if code is None:
            continue
        for polygon in shape["arcs"] if shape["type"] == "MultiPolygon" else [shape["arcs"]]:
            rings = [
                close(unwrap(np.vstack([arcs[i] if i >= 0 else arcs[~i][::-1] for i in ring])))
                for ring in polygon
            ]
            centre = centre_of(rings[0])
            yield territory(code, *centre), rings, centre


def territory(code: str, longitude: float, latitude: float) -> str:
    for parent, own_code, west, south, east, north in TERRITORIES:
        if code == parent and west < longitude < east and south < latitude < north:
            return own_code
    return code


def unwrap(line: np.ndarray) -> np.ndarray:
    """Let a line run on past the antimeridian instead of jumping across the map."""
    return np.column_stack([np.unwrap(line[:, 0], period=360), line[:, 1]])


def close(ring: np.ndarray) -> np.ndarray:
    """Antarctica's coast ends a full turn from where it began: close it through the pole."""
    if abs(ring[-1, 0] - ring[0, 0]) < 180:
        return ring
    return np.vstack([ring, [ring[-1, 0], -90], [ring[0, 0], -90], ring[0]])


def simplify(line: np.ndarray) -> np.ndarray:
    """Douglas-Peucker."""
    if len(line) < 3:
        return line
    chord, offsets = line[-1] - line[0], line - line[0]
    along = np.clip(offsets @ chord / max(chord @ chord, 1e-12), 0, 1)
    distances = np.hypot(*(offsets - along[:, None] * chord).T)
    far = int(distances.argmax())
    if distances[far] < TOLERANCE:
        return line[[0, -1]]
    return np.vstack([simplify(line[: far + 1])[:-1], simplify(line[far:])])


def cross_products(ring: np.ndarray) -> np.ndarray:
    return ring[:-1, 0] * ring[1:, 1] - ring[1:, 0] * ring[:-1, 1]


def area_of(ring: np.ndarray) -> float:
    return float(abs(cross_products(ring).sum()) / 2)


def centre_of(ring: np.ndarray) -> np.ndarray:
    weights = cross_products(ring)
    if area_of(ring) < SMALLEST_ISLAND:
        x, y = ring.mean(axis=0)
    else:
        x, y = weights @ (ring[:-1] + ring[1:]) / (3 * weights.sum())
    return np.array([(x + 180) % 360 - 180, y])


def encode(ring: np.ndarray) -> list[int]:
    """Whole steps from each point to the next, x and y in turn."""
    points = np.rint(ring * STEPS_PER_DEGREE).astype(int)
    steps = np.diff(points, axis=0)
    return [*points[0].tolist(), *steps[steps.any(axis=1)].ravel().tolist()]


def read_countries(path: Path) -> dict[str, dict]:
    polygons = defaultdict(list)
    for code, rings, centre in read_polygons(path):
        polygons[code].append((rings, centre))
    countries = {}
    for code, parts in polygons.items():
        _, centre = max(parts, key=lambda part: area_of(part[0][0]))
        visible = [ring for rings, _ in parts for ring in rings if area_of(ring) > SMALLEST_ISLAND]
        countries[code] = {
            "centre": centre.round(2).tolist(),
            "area": round(sum(map(area_of, visible)), 1),
            "rings": [encode(ring) for ring in visible],
        }
    return countries


def main() -> None:
    parser = argparse.ArgumentParser(description="Regenerate the world outlines.")
    parser.add_argument("package", type=Path, help="the unpacked world-atlas package")
    package = parser.parse_args().package
    # The finer file only adds the few states that the coarser one leaves out, such as Tuvalu.
    countries = read_countries(package / "countries-10m.json")
    countries |= read_countries(package / "countries-50m.json")
    world = {"credit": CREDIT, "steps_per_degree": STEPS_PER_DEGREE, "countries": countries}
    TARGET.write_text(json.dumps(world, separators=(",", ":"), sort_keys=True) + "\n")


if __name__ == "__main__":
    main()
