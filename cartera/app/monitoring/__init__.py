"""Whether a live model still works."""
