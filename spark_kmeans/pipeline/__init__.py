"""The stages, wired into what users call."""
