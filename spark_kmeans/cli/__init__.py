"""The command line. Heavy libraries are imported only once the settings are known to be good."""

import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from spark_kmeans.errors import InputError, RunError

EXIT_FAILED, EXIT_MENDABLE, EXIT_DRIFT = 1, 2, 3


def run(arguments: Sequence[str]) -> int:
    """Run a command, and return its exit status."""
    from spark_kmeans.cli.app import app
    from spark_kmeans.cli.terminal import printable

    try:
        app(list(arguments), prog_name="spark-kmeans")
    except SystemExit as stop:
        return int(stop.code or 0)
    except (InputError, RunError, OSError) as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        return EXIT_FAILED if isinstance(error, RunError) else EXIT_MENDABLE
    return 0


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    status = run(sys.argv[1:] if arguments is None else arguments)
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)  # all is on disk; unloading the libraries would take half a second
