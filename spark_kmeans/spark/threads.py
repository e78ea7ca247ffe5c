"""Threads that wait on Spark, so that small jobs and the driver's own work overlap."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager


@contextmanager
def background(threads: int = 3) -> Iterator[ThreadPoolExecutor]:
    """A pool that does not hold up an error or Ctrl-C."""
    pool = ThreadPoolExecutor(threads, thread_name_prefix="spark-kmeans")
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
