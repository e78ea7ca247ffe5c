"""Decide how many clusters there are, and whether they are real."""
