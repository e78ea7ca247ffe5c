"""Time a process, and watch the memory of all that it starts."""

import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

_POLL_SECONDS = 0.2
_LINGER_SECONDS = 10


class ContenderError(Exception):
    """A contender failed or ran out of time."""


@dataclass(frozen=True)
class Usage:
    """Memory is the peak resident size in MB, sampled five times a second."""

    seconds: float
    peak_mb: float
    jvm_mb: float
    driver_mb: float


def measure(
    command: Sequence[str | Path], environment: Mapping[str, str], log: Path, timeout: float
) -> Usage:
    peaks = [0.0, 0.0, 0.0]
    started: set[psutil.Process] = set()
    with log.open("wb") as output:
        start = time.perf_counter()
        process = psutil.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
    try:
        while (status := _wait_briefly(process)) is None:
            if time.perf_counter() - start > timeout:
                raise ContenderError(f"stopped after {timeout:g} s")
            with suppress(psutil.NoSuchProcess):
                tree = [process, *process.children(recursive=True)]
                started.update(tree)
                peaks = [max(pair) for pair in zip(peaks, _memory(tree), strict=True)]
        seconds = time.perf_counter() - start
        # A JVM outlives its Python driver for a moment, and must not slow the next contender.
        psutil.wait_procs(started, timeout=_LINGER_SECONDS)
    finally:
        for each in {process, *started}:
            with suppress(psutil.NoSuchProcess):
                each.kill()
        process.wait()
    if status != 0:
        raise ContenderError(f"exit status {status}, see {log}")
    return Usage(seconds, *peaks)


def _wait_briefly(process: psutil.Popen) -> int | None:
    with suppress(psutil.TimeoutExpired):
        return process.wait(_POLL_SECONDS)
    return None


def _memory(tree: list[psutil.Process]) -> tuple[float, float, float]:
    """Return the MB of the whole tree, of the JVM and of the Python driver."""
    jvm = driver = others = 0.0
    for process in tree:
        with suppress(psutil.Error, ValueError):
            program, *arguments = process.cmdline()
            name, size = Path(program).name.lower(), process.memory_info().rss / 2**20
            is_worker = bool({"pyspark.daemon", "pyspark.worker"} & set(arguments))
            if name == "java":
                jvm = max(jvm, size)  # while it forks, the JVM shows up twice
            elif name.startswith("python") and not is_worker and not driver:
                driver = size
            else:
                others += size
    return jvm + driver + others, jvm, driver
