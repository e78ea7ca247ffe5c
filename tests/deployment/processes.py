"""Real processes, all on loopback."""

import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pyspark

from tests.helpers import ROOT

SPARK_HOME = Path(pyspark.__file__).parent
ENVIRONMENT = {
    "SPARK_HOME": str(SPARK_HOME),
    "SPARK_LOCAL_IP": "127.0.0.1",
    "PYSPARK_DRIVER_PYTHON": sys.executable,
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "SPARK_SUBMIT_OPTS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",  # short runs start sooner
}


def start(*arguments, folder, **environment):
    """Start a process whose output goes to `folder`/log."""
    given = os.environ | ENVIRONMENT | environment
    environment = {name: value for name, value in given.items() if value is not None}
    with (folder / "log").open("w") as log:
        return subprocess.Popen(
            list(map(str, arguments)),
            stdout=log,
            stderr=log,
            cwd=folder,
            env=environment,
            start_new_session=True,
        )


def finish(process, folder, status=0):
    process.wait(timeout=600)
    log = (folder / "log").read_text()
    assert process.returncode == status, log[-4_000:]
    return log


def submit(job, spark_options, *arguments, folder, **environment):
    return start(
        SPARK_HOME / "bin/spark-submit",
        "--conf",
        "spark.ui.enabled=false",
        *spark_options,
        ROOT / f"jobs/{job}.py",
        *arguments,
        folder=folder,
        **environment,
    )


def wait_until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return found


def have_ended(processes):
    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(has_ended, processes))
