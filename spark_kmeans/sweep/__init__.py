"""Fit every k: MLlib first, then a local search from its centres."""
