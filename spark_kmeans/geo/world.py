"""The world's outlines, from Natural Earth. `scripts/build_world.py` writes the data."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np


@dataclass(frozen=True)
class Country:
    rings: list[np.ndarray]  # Closed, (n, 2), longitude and latitude; none for a tiny state.
    centre: tuple[float, float]
    area: float  # Square degrees.


@cache
def load_world() -> dict[str, Country]:
    """Countries by ISO 3166 alpha-3 code, or by name for the few places that have none."""
    world = json.loads(files(__package__).joinpath("world.json").read_bytes())
    return {
        code: Country(
            rings=[
                ring
                for steps in country["rings"]
                for ring in _on_both_sides(_decode(steps) / world["steps_per_degree"])
            ],
            centre=tuple(country["centre"]),
            area=country["area"],
        )
        for code, country in world["countries"].items()
    }


def _decode(steps: list[int]) -> np.ndarray:
    return np.array(steps).reshape(-1, 2).cumsum(axis=0)


def _on_both_sides(ring: np.ndarray) -> list[np.ndarray]:
    """A ring that runs past the antimeridian also shows at the map's other edge."""
    if ring[:, 0].max() > 180:
        return [ring, ring - (360, 0)]
    if ring[:, 0].min() < -180:
        return [ring, ring - (-360, 0)]
    return [ring]
