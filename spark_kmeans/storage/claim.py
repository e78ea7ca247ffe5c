"""One writer per folder, on file systems that have no locks.

A run announces itself with a staging folder, and only then looks for others. Of two runs that
overlap, at least one therefore sees the other, and backs off. The folder's name says which process
owns it, so that even a half-made or half-deleted one is known to be ours.
"""

import hashlib
import os
import random
import re
import secrets
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from spark_kmeans.errors import InputError
from spark_kmeans.storage.location import Location

HEARTBEAT = "heartbeat"
HEARTBEAT_SECONDS = 20.0
DEAD_AFTER_SECONDS = 180.0

_ATTEMPTS = 4
_STAGING = re.compile(r"_staging-(?P<host>[0-9a-f]{8})-(?P<pid>\d{1,9})-[0-9a-f]{8}")


class FolderBusyError(InputError):
    """Another live run holds the folder."""


def is_staging(location: Location) -> bool:
    return _STAGING.fullmatch(location.name) is not None


def stagings(folder: Location) -> list[Location]:
    return [child for child in folder.children() if is_staging(child)]


def is_held(staging: Location) -> bool:
    return (staging / HEARTBEAT).exists()


def release(staging: Location) -> None:
    (staging / HEARTBEAT).delete_file()


@contextmanager
def claimed(folder: Location) -> Iterator[Location]:
    """Yield a new staging folder, while every other one in `folder` belongs to a dead run."""
    staging = _win(folder)
    stop = threading.Event()
    heart = threading.Thread(target=_beat, args=(staging, stop), name=HEARTBEAT, daemon=True)
    heart.start()
    try:
        yield staging
    finally:
        stop.set()
        heart.join()
        with suppress(OSError):
            release(staging)
        staging.delete_if_empty()


def _win(folder: Location) -> Location:
    for attempt in range(_ATTEMPTS):
        # Runs that start together both back off; a random pause lets one of them through.
        time.sleep(random.uniform(0, 0.1 * attempt))
        staging = folder / f"_staging-{_host()}-{os.getpid()}-{secrets.token_hex(4)}"
        has_won = False
        try:
            has_won = _announce(staging)
        except FileNotFoundError:
            continue  # the holder took the half-made folder for a dead run's
        except OSError as error:
            raise InputError(
                f"Cannot write in {folder}: {error}. Check its permissions and its free space."
            ) from error
        finally:
            if not has_won:
                with suppress(OSError):
                    staging.delete_tree()
        if has_won:
            return staging
    raise FolderBusyError(
        f"Another run is writing {folder}. Wait for it, or use another folder. A run that died "
        f"on another machine holds the folder for {DEAD_AFTER_SECONDS / 60:.0f} minutes."
    )


def _announce(staging: Location) -> bool:
    """Return whether this is the only live run."""
    (staging / HEARTBEAT).write(b"")
    # Ages are taken by the file system's clock, since those of two machines may differ.
    now = _last_beat(staging)
    others = [other for other in stagings(staging.parent) if other != staging]
    return now is not None and not any(_is_alive(other, now) for other in others)


def _beat(staging: Location, stop: threading.Event) -> None:
    while not stop.wait(HEARTBEAT_SECONDS):
        with suppress(OSError):  # one missed beat does no harm
            if is_held(staging):
                staging.system.write((staging / HEARTBEAT).path, b"")


def _last_beat(staging: Location) -> float | None:
    status = (staging / HEARTBEAT).status()
    return status.modified if status else None


def _is_alive(staging: Location, now: float) -> bool:
    beat = _last_beat(staging)
    if beat is None or now - beat > DEAD_AFTER_SECONDS:
        return False
    _, host, pid, _ = staging.name.split("-")
    return host != _host() or _is_running(int(pid))


def _host() -> str:
    """Name the scope in which process ids mean something: containers may share a host name."""
    scope = socket.gethostname()
    with suppress(OSError):
        scope += str(Path("/proc/self/ns/pid").readlink())
    return hashlib.sha256(scope.encode()).hexdigest()[:8]


def _is_running(pid: int) -> bool:
    if os.name != "posix":
        return True  # signal 0 is no mere probe there; the heartbeat decides
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        pass  # another user's process
    with suppress(OSError):
        state = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2]
        return not state.startswith(b"Z")
    return True
