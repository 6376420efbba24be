"""Models that leave, and models that arrive."""
