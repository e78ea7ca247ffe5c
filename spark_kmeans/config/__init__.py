"""Settings: what they are, where they come from, and what must not leak from them."""
