"""What a contender is asked to do, in a form that crosses to another process."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from .tables import SHAPES, Shape


@dataclass(frozen=True)
class Task:
    shape_name: str
    table: Path
    output: Path
    model: Path  # the output of `fit`, for `score` and `plot`
    k: str  # "5" or "2..12"

    @property
    def shape(self) -> Shape:
        return SHAPES[self.shape_name]

    @property
    def ks(self) -> range:
        first, _, last = self.k.partition("..")
        return range(int(first), int(last or first) + 1)

    @property
    def labels(self) -> Path:
        return self.output / "labels"

    @property
    def own_timing(self) -> Path:
        """Where a contender that is not timed as a whole process leaves its seconds."""
        return self.output.with_suffix(".seconds")

    @property
    def event_logs(self) -> Path:
        """Where a submitted job leaves Spark's record of its tasks."""
        return self.output.with_suffix(".events")

    def to_json(self) -> str:
        return json.dumps(asdict(self), default=str)

    @classmethod
    def from_json(cls, text: str) -> "Task":
        fields = json.loads(text)
        return cls(**fields | {name: Path(fields[name]) for name in ("table", "output", "model")})
