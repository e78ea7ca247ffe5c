"""From files as people save them to a typed DataFrame."""
