"""Files on any file system that Spark can reach, and safe publishing of output folders."""

from spark_kmeans.storage.location import File, Location
from spark_kmeans.storage.resolve import is_local, locate

__all__ = ["File", "Location", "is_local", "locate"]
