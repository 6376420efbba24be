"""Making new versions."""
