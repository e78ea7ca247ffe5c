"""How a run tells what it is doing."""

import secrets
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime


class Progress:
    """One run's id, notices and time by stage. The terminal also shows them."""

    def __init__(self) -> None:
        self.started = datetime.now(UTC)
        self.run_id = f"{self.started:%Y%m%dT%H%M%S}-{secrets.token_hex(4)}"
        self.seconds: dict[str, float] = {}
        self.notices: list[str] = []

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[name] = round(time.perf_counter() - start, 2)

    def tell(self, notices: Iterable[str]) -> None:
        self.notices += notices
