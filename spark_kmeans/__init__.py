"""K-means segmentation on Spark."""

__version__ = "0.1.0"
