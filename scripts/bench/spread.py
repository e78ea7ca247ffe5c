"""How well a run spread its work over tasks, and its labels over files."""

import json
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Spread:
    task_rows: int  # the most rows that any one task read, from files, a cache or a shuffle
    files: int
    largest_file_mb: float


def measure_spread(event_logs: Path, labels: Path) -> Spread:
    events = (json.loads(line) for log in event_logs.iterdir() for line in log.open())
    rows = [
        metrics["Input Metrics"]["Records Read"]
        + metrics["Shuffle Read Metrics"]["Total Records Read"]
        for event in events
        if (metrics := event.get("Task Metrics"))
    ]
    sizes = [file.stat().st_size for file in labels.iterdir()]
    return Spread(max(rows), len(sizes), max(sizes) / 2**20)
